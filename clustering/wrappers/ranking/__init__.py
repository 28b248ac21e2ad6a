"""Step 4: filter, score and deduplicate the proposed fields and record groups."""
