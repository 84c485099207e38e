"""The speed and memory of docs/figures.md: `python -m benchmarks.speed`."""
