"""The worker, which writes the summaries and the index while nobody waits for it."""
