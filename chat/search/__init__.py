"""Search across all of a person's chats."""
