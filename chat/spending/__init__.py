"""The pages that show what has been spent: on one chat, and by everyone."""
