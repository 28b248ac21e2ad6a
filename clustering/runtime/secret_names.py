"""Recognize secrets by their name and form."""

import re

from clustering.runtime.urls import is_session_parameter

# A random string of this length changes between letters and digits, or case, at least this often.
_MIN_TOKEN_LENGTH = 12
_MIN_TOKEN_TRANSITIONS = 3

_TOKEN_TRANSITION = re.compile(r"\d(?=[a-zA-Z])|[a-zA-Z](?=\d)|[a-z](?=[A-Z])")
_LONG_TOKEN = re.compile(r"[a-zA-Z]*\d[a-zA-Z\d]{15}|[a-zA-Z\d]{15}\d|[a-zA-Z]{24}")
_SECRET_NAME = re.compile(
    r"(?:api|access|auth|app|secret|private|license|subscription|client|consumer|sess)[-_]?key$"
    r"|(?:api|access|auth|refresh|id|private|security|session|bearer|user)[-_]?token$"
    r"|secret$|passw(?:or)?d$|^pwd$|[cx]srf|nonce$|^jwt$|^x-(?:amz|goog)-(?:signature|credential)",
    re.IGNORECASE,
)
# These also name harmless values, as in `?key=price`.
_POSSIBLE_SECRET_NAME = re.compile(
    r"key$|token|auth(?!or(?!iz))|sess|sid$|^sig$|signature|credential|^pass$|ticket$|^appid$"
    r"|remember|log(?:ged_?)?in|hmac",
    re.IGNORECASE,
)


def is_random_token(value: str) -> bool:
    """Return whether `value` looks generated rather than written.

    >>> is_random_token("4c8e2a6f0b1d3957"), is_random_token("green-tea-250g")
    (True, False)
    """
    if len(value) < _MIN_TOKEN_LENGTH:
        return False
    transition_count = len(_TOKEN_TRANSITION.findall(value))
    return transition_count >= _MIN_TOKEN_TRANSITIONS or bool(_LONG_TOKEN.search(value))


def is_possible_secret_name(name: str) -> bool:
    """Return whether a parameter, cookie, header or field called `name` may hold a secret."""
    return bool(_SECRET_NAME.search(name) or _POSSIBLE_SECRET_NAME.search(name))


def is_secret_parameter(name: str, value: str) -> bool:
    """Return whether the URL parameter `name` holds a key, token, password or session id.

    >>> is_secret_parameter("api_key", "abc"), is_secret_parameter("key", "price")
    (True, False)
    """
    if _SECRET_NAME.search(name) or is_session_parameter(name):
        return bool(value)
    return bool(_POSSIBLE_SECRET_NAME.search(name)) and is_random_token(value)
