"""From an HTTP response to a stored page: decode, analyze, write."""
