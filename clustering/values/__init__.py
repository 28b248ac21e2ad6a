"""Detect the types of extracted values, infer their formats and parse them."""
