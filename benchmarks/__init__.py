"""Measurements of the product. Each module runs as `python -m benchmarks.NAME`."""
