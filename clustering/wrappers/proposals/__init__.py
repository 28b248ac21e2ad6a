"""Step 3: propose a field for every value of the aligned slots and the embedded JSON."""
