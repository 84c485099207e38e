"""A scripted conversation in which to watch compaction happen."""
