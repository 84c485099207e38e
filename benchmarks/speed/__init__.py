"""The figures of docs/speed.md: `python -m benchmarks.speed`."""
