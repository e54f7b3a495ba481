"""Repeatable measurements. `python -m benchmarks --help` lists them; docs/performance.md has the results."""
