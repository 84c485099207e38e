"""Fixtures for conversations and replies."""
