"""The small model that answers when no provider is set."""
