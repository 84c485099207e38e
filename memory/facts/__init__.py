"""Lasting facts about the person, in their own words, which hold across chats."""
