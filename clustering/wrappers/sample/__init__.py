"""Step 1: sample a cluster's pages as trees with labels and navigation marked."""
