"""The list of chats, and what can be done to a chat as a whole."""
