"""One command for each measured figure in the docs: python -m benchmarks.NAME."""
