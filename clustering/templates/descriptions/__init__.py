"""Name and explain each cluster. `summary` combines the other modules."""
