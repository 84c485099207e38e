"""Uploading files from the composer, and looking at them."""
