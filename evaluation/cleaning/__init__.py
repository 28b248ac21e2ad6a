"""Benchmarks of cleaning: its accuracy on labelled pages, and its speed beside other cleaners."""
