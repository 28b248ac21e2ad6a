"""Keep secrets out of the files that users share: reports, candidates and exports.

There are two kinds of secret. One is recognized by its context, as `?api_key=...` is. The other is
a credential that a page echoes, which only the request shows to be secret: `find_echoed_secrets`
detects it when the page is captured, and the store keeps it for `Redactor`.
"""

import html
import json
import re
from base64 import b64decode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from itertools import zip_longest
from typing import Any, TypeVar, cast
from urllib.parse import quote, quote_plus, unquote

from clustering.runtime.secret_names import (
    is_possible_secret_name,
    is_random_token,
    is_secret_parameter,
)

Value = TypeVar("Value")

REDACTED = "REDACTED"
# A shorter value occurs in ordinary text by chance.
_MIN_SECRET_LENGTH = 6
# Outputs truncate long values, so a prefix of this length is redacted too.
_MIN_PREFIX_LENGTH = 16

_PUBLIC_HEADER = re.compile(
    r"accept.*|content-.*|if-.*|sec-.*|:.*|user-agent|referer|origin|host|connection|cache-control"
    r"|pragma|priority|range|te|dnt|upgrade.*|x-requested-with"
)
_LETTERS_AND_DIGITS = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[^\s/-]{8,}")
_URL_PARAMETER = re.compile(r"""(?<=[?&;#])([\w.-]{1,60})=([^\s?&;#"'<>\\,()\[\]{}]+)""")
_URL_PASSWORD = re.compile(r"""(?<=://)[^\s/?#@"'<>:]{0,200}:[^\s/?#"'<>]{1,200}@""")
_NAMED_VALUE_PATTERNS = (
    re.compile(
        r"""<(?:input|meta)\b(?=[^<>]*?\sname=["']?(?P<name>[\w.:-]+))"""
        r"""[^<>]*?\s(?:value|content)=["']?(?P<value>[^\s"'<>]+)""",
        re.IGNORECASE,
    ),
    # A key in a script, or an attribute.
    re.compile(r"""(?<![\w-])(?P<name>[\w-]++)["']?\s?[:=]\s?["'](?P<value>[^\s"'<>]{12,}+)"""),
)
_JSON_WEB_TOKEN = re.compile(r"\beyJ[\w-]{8,}\.eyJ[\w.-]*")


def find_echoed_secrets(
    headers: Iterable[tuple[str, str]], url: str, body: bytes
) -> tuple[str, ...]:
    """Return the credentials in `headers` that occur in a page's `url` or `body`.

    `headers` holds the request's headers and the response's Set-Cookie headers.

    >>> find_echoed_secrets([("Cookie", "sid=a1b2c3d4; lang=english")], "/", b"english a1b2c3d4")
    ('a1b2c3d4',)
    """
    secrets = {secret for name, value in headers for secret in _parse_credentials(name, value)}
    return tuple(
        secret
        for secret in sorted(secrets)
        if len(secret) >= _MIN_SECRET_LENGTH
        and any(
            form in url or form.encode(errors="replace") in body
            for form in _list_encoded_forms(secret)
        )
    )


def _parse_credentials(name: str, value: str) -> Iterator[str]:
    name = name.lower()
    if name in ("cookie", "set-cookie"):
        for cookie in value.split(";")[: 1 if name == "set-cookie" else None]:
            cookie_name, _, cookie_value = cookie.strip().partition("=")
            if _is_credential(cookie_name, cookie_value) and cookie_value != "deleted":
                yield cookie_value.strip('"')
    elif name in ("authorization", "proxy-authorization"):
        scheme, _, token = value.strip().rpartition(" ")
        yield token
        if scheme.lower() == "basic":
            with suppress(ValueError):
                user, _, password = b64decode(token).decode().partition(":")
                yield password or user  # an API key is sent as the user name
    elif not _PUBLIC_HEADER.fullmatch(name) and _is_credential(name, value):
        yield value


def _is_credential(name: str, value: str) -> bool:
    is_generated = is_random_token(value) or _LETTERS_AND_DIGITS.fullmatch(value)
    return is_possible_secret_name(name) or bool(is_generated)


def _list_encoded_forms(secret: str) -> set[str]:
    """Return `secret` as URLs, HTML and JSON write it."""
    forms = {secret}
    if not secret.isalnum():
        for text in (secret, unquote(secret)):
            json_text = json.dumps(text)[1:-1]
            forms |= {text, html.escape(text), json_text, json_text.replace("/", "\\/")}
            forms |= {quote(text, errors="replace"), quote_plus(text, errors="replace")}
            forms.add(html.escape(text).replace("&quot;", "&#34;").replace("&#x27;", "&#39;"))
    return forms


def find_url_secrets(urls: Iterable[str]) -> set[str]:
    """Return the generated values of the secret parameters of `urls`."""
    return {
        value
        for url in urls
        for name, value in _URL_PARAMETER.findall(url)
        if is_secret_parameter(name, value) and is_random_token(value)
    }


class Redactor:
    """Replaces the given `secrets`, and any that their context reveals, with `REDACTED`.

    >>> Redactor(["s3cr3t-value"]).redact_text("s3cr3t-value at /a?api_key=abc&page=2")
    'REDACTED at /a?api_key=REDACTED&page=2'
    """

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        # Indexed by prefix, so that the time does not grow with the number of secrets.
        self._forms_by_prefix: dict[str, list[str]] = {}
        for form in {form for secret in secrets for form in _list_encoded_forms(secret)}:
            if len(form) >= _MIN_SECRET_LENGTH:
                self._forms_by_prefix.setdefault(form[:_MIN_SECRET_LENGTH], []).append(form)
        character_classes = (
            f"[{re.escape(''.join(set(characters)))}]"
            for characters in zip(*self._forms_by_prefix, strict=True)
        )
        self._possible_prefix = re.compile("".join(character_classes) or "(?!)")

    def redact_text(self, text: str) -> str:
        """Return `text` without secrets."""
        if self._forms_by_prefix:
            text = self._redact_known_secrets(text)
        if "=" in text:
            text = _URL_PARAMETER.sub(_redact_parameter, text)
        if "@" in text:
            text = _URL_PASSWORD.sub("", text)
        return _JSON_WEB_TOKEN.sub(REDACTED, text) if "eyJ" in text else text

    def redact_html(self, text: str) -> str:
        """Return the page `text` without secrets, also those in form fields and scripts."""
        for pattern in _NAMED_VALUE_PATTERNS:
            text = pattern.sub(_redact_named_value, text)
        return self.redact_text(text)

    def redact_data(self, data: Value) -> Value:
        """Return a copy of `data` in which every string is redacted, at any depth."""
        result: Any = data
        if isinstance(data, str):
            result = self.redact_text(data)
        elif isinstance(data, dict):
            result = {self.redact_data(key): self.redact_data(item) for key, item in data.items()}
        elif isinstance(data, list | tuple):
            result = type(data)(map(self.redact_data, data))
        elif is_dataclass(data) and not isinstance(data, type):
            names = [field.name for field in fields(data) if field.init]
            result = replace(
                data, **{name: self.redact_data(getattr(data, name)) for name in names}
            )
        return cast(Value, result)

    def contains_secret(self, text: str) -> bool:
        """Return whether redaction changes `text`."""
        return self.redact_text(text) != text

    def _redact_known_secrets(self, text: str) -> str:
        parts, copied_until, position = [], 0, 0
        while match := self._possible_prefix.search(text, position):
            start = match.start()
            forms = self._forms_by_prefix.get(match[0], ())
            length = max((_match_secret(text, start, form) for form in forms), default=0)
            position = start + (length or 1)
            if length:
                parts += [text[copied_until:start], REDACTED]
                copied_until = position
        return "".join([*parts, text[copied_until:]])


def _match_secret(text: str, start: int, secret: str) -> int:
    """Return the length of `secret`, whole or truncated, at `start` in `text`; 0 if absent."""
    pairs = enumerate(zip_longest(secret, text[start : start + len(secret)]))
    length = next((index for index, (left, right) in pairs if left != right), len(secret))
    is_truncated = text.startswith(("…", "..."), start + length) or length >= _MIN_PREFIX_LENGTH
    return length if length == len(secret) or is_truncated else 0


def _redact_named_value(match: re.Match[str]) -> str:
    if is_possible_secret_name(match["name"]) and is_random_token(match["value"]):
        return match[0].replace(match["value"], REDACTED)
    return match[0]


def _redact_parameter(match: re.Match[str]) -> str:
    name, value = match.groups()
    if is_secret_parameter(name, value):
        return f"{name}={REDACTED}"
    # The value may be a URL with parameters of its own, as a login link's `next` is.
    nested_url = unquote(value)
    if "?" in nested_url and _URL_PARAMETER.sub(_redact_parameter, nested_url) != nested_url:
        return f"{name}={REDACTED}"
    return match[0]
