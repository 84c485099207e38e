"""The memory panel beside a chat: its tree, notes and pins."""
