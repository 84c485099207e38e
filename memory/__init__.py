"""The memory engine: the log of turns, the tree of summaries, and contexts made of both."""
