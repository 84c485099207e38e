"""What the engine needs of the database besides its models."""
