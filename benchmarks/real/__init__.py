"""Benchmarks in which a real model reads our prompts."""
