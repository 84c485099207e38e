"""Signing in, signing up and the first administrator."""
