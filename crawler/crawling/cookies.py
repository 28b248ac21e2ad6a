"""Read cookies from Netscape's cookies.txt, a browser extension's JSON or a `Cookie:` header.

No error message quotes the file, since any part of it may be a secret.
"""

import json
import re
import time
from collections.abc import Iterator
from pathlib import Path

from clustering.errors import PagekinError
from crawler.crawling.options import Cookie
from crawler.crawling.start_urls import read_text_file

_COOKIE_HEADER = re.compile(r"(?:cookie:\s*)?([^\s=;,]+\s*=[^\t]*)", re.IGNORECASE)
_BOOLEAN = re.compile(r"\b(?:true|false)\b", re.IGNORECASE)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_HTTP_ONLY_PREFIX = "#HttpOnly_"
_NETSCAPE_FIELD_COUNT = 7

# A cookie with its expiry in seconds since the epoch; 0 or less for a session cookie.
_ExpiringCookie = tuple[Cookie, float]


def read_cookies(path: Path) -> tuple[Cookie, ...]:
    """Return the unexpired cookies in the file at `path`."""
    text = read_text_file(path).strip()
    parse = _parse_json if text.startswith(("[", "{")) else _parse_lines
    records = [(cookie, expiry) for cookie, expiry in parse(text, path) if cookie.name]
    if not records:
        raise PagekinError(f"{path} contains no cookie")
    cookies = tuple(cookie for cookie, expiry in records if not 0 < expiry < time.time())
    if not cookies:
        raise PagekinError(f"every cookie in {path} has expired: export them again")
    if any(_CONTROL_CHARACTER.search(cookie.name + cookie.value) for cookie in cookies):
        raise PagekinError(f"a cookie in {path} has a control character, which cannot be sent")
    return cookies


def parse_cookie_header(value: str) -> list[Cookie]:
    """Return the cookies in the `value` of a Cookie header.

    >>> [cookie.name for cookie in parse_cookie_header("a=1; b=2;")]
    ['a', 'b']
    """
    pairs = (pair.partition("=") for pair in value.split(";"))
    return [Cookie(name.strip(), text.strip()) for name, _, text in pairs if name.strip()]


def _parse_lines(text: str, path: Path) -> Iterator[_ExpiringCookie]:
    has_cookie = False
    for line_number, raw_line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = raw_line.strip().removeprefix(_HTTP_ONLY_PREFIX)
        if not line or line.startswith(("#", "```")):
            continue
        if header := _COOKIE_HEADER.fullmatch(line):
            yield from ((cookie, 0) for cookie in parse_cookie_header(header[1]))
        elif has_cookie or _BOOLEAN.search(line):
            try:
                yield _parse_netscape_line(line, is_http_only=_HTTP_ONLY_PREFIX in raw_line)
            except ValueError:
                raise PagekinError(
                    f"{path}, line {line_number}: not a cookie. A line of cookies.txt has a domain,"
                    " TRUE or FALSE, a path, TRUE or FALSE, seconds, a name and a value,"
                    " separated by tabs"
                ) from None
        else:
            continue  # a title
        has_cookie = True


def _parse_netscape_line(line: str, *, is_http_only: bool) -> _ExpiringCookie:
    # Editors and mail turn the format's tabs into spaces, and spreadsheets quote its fields.
    separator = "\t" if "\t" in line else None
    fields = [field.strip() for field in line.split(separator, _NETSCAPE_FIELD_COUNT - 1)]
    if line.startswith('"'):
        fields = [field.removeprefix('"').removesuffix('"').replace('""', '"') for field in fields]
    domain, subdomains, path, secure, expiry, name, value = [*fields, ""][:_NETSCAPE_FIELD_COUNT]
    if not _BOOLEAN.fullmatch(subdomains) or not _BOOLEAN.fullmatch(secure):
        raise ValueError
    if subdomains.lower() == "true":
        domain = f".{domain.lstrip('.')}"
    cookie = Cookie(name, value, domain.lower(), path, secure.lower() == "true", is_http_only)
    return cookie, float(expiry or 0)


def _parse_json(text: str, path: Path) -> Iterator[_ExpiringCookie]:
    try:
        document = json.loads(text)
        for record in document["cookies"] if isinstance(document, dict) else document:
            cookie = Cookie(
                str(record["name"] or ""),
                "" if record["value"] is None else str(record["value"]),
                str(record.get("domain") or "").lower(),
                str(record.get("path") or "/"),
                is_secure=str(record.get("secure")).lower() == "true",
                is_http_only=str(record.get("httpOnly")).lower() != "false",
            )
            yield cookie, float(record.get("expirationDate") or record.get("expires") or 0)
    except json.JSONDecodeError as error:
        raise PagekinError(f"{path}, line {error.lineno}: not valid JSON") from None
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise PagekinError(
            f"{path} is not a list of cookies, each with a name, a value and any expiry in seconds"
        ) from None
