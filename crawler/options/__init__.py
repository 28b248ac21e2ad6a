"""Declarations of the options that commands and the spider share."""
