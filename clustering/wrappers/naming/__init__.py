"""Step 6: name the fields, columns and record groups."""
