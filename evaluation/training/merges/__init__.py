"""Fit the merge classifier of `clustering.templates`. `evaluation.judge` is the command."""
