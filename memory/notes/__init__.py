"""Exact values, decisions, open questions and pins, kept apart from the summaries."""
