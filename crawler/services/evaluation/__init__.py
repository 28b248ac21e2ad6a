"""The `evaluate` use case: score clusterings against the user's labels."""
