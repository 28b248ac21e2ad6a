"""The base classes of exported programs. `bundler` copies them, with all that they import."""
