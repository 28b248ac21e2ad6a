"""Fields from the examples that a user gives."""
