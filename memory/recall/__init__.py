"""Passages brought back word for word, because they bear on a new message."""
