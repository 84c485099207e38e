"""The pages on which an administrator connects providers and chooses models."""
