"""Step 2: align the sample's trees into one tree of slots."""
