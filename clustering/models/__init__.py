"""Model weights, stored as JSON package data."""
