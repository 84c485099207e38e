"""Bringing chats in from exports, and taking them out again."""
