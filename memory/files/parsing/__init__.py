"""Turning bytes into text and pictures. It runs as a process of its own, without Django."""
