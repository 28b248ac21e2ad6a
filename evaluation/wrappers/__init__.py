"""Benchmarks of wrappers: `python -m evaluation.wrappers`."""
