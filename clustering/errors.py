"""Errors that a user can cause. Each message is one line, with a remedy where one exists."""


class PagekinError(Exception):
    """Bad input or a failed job. The command prints the message and exits non-zero."""


class PageError(PagekinError):
    """One page cannot be processed. A job counts it, records the reason and continues."""
