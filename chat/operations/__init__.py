"""Keeping an installation running: health, metrics, outages, backups and moving it."""
