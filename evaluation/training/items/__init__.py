"""Fit and score the models of standard items: `python -m evaluation.training.items`."""
