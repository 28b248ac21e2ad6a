"""Commands that fit the weights in `clustering/models/` and report held-out scores."""
