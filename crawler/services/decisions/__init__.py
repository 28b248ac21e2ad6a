"""Make, list and undo the user's decisions. Each `build_` function validates a request."""
