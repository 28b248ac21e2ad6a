"""Metrics, the papers' experiments, model training and benchmarks."""
