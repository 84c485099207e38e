"""The page About you."""
