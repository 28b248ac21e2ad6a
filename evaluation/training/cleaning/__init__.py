"""Fit the block classifier of `clustering.cleaning`."""
