"""The JSON API, through which other programs use the engine."""
