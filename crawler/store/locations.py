"""Parse a store's location: a file path, a PostgreSQL URL or a libpq keyword/value string."""

import re
from importlib import import_module
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from clustering.errors import PagekinError

_DRIVER_NAME = "postgresql+psycopg"
_KEYWORD_STRING = re.compile(
    r"^\s*(?:host|hostaddr|port|dbname|user|service|passfile|sslmode)\s*="
    r"|(?:^|[\s;])(?:host|dbname|password)\s*=",
    re.IGNORECASE,
)
# A mistyped URL must not become a file with the password in its name.
_MALFORMED_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?:|[^/\\:@]+:[^/\\]+@", re.IGNORECASE)
_INVALID_LOCATION = (
    "a store is a file's path, postgresql://user:password@host:port/database with special"
    " characters percent-encoded, or a libpq string such as 'host=db user=kin dbname=pagekin'"
)


def parse_server_url(location: str) -> URL | None:
    """Return the PostgreSQL URL for `location`, or None if it is a file path.

    >>> parse_server_url("postgres://kin@db/pages").host, parse_server_url("day=1/pagekin.db")
    ('db', None)
    """
    is_keyword_string = _KEYWORD_STRING.search(location)
    is_url = "://" in location or _MALFORMED_URL.match(location)
    if not (is_keyword_string or is_url) or _is_file(location):
        return None
    try:
        import_module("psycopg")
    except ImportError:
        raise PagekinError("PostgreSQL needs the extra: install pagekin[distributed]") from None
    return _parse_keyword_string(location) if is_keyword_string else _parse_url(location)


def format_server_name(url: URL) -> str:
    """Return `url` for messages: without its password and its options."""
    return url.set(drivername="postgresql", query={}).render_as_string()


def _is_file(location: str) -> bool:
    try:
        return Path(location).is_file()
    except OSError:  # the message would repeat the password
        return False


def _parse_url(location: str) -> URL:
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        raise PagekinError(_INVALID_LOCATION) from None
    # An unescaped @ leaves part of the password in the host, where messages would show it.
    if url.get_backend_name() not in ("postgres", "postgresql") or "@" in str(url.host):
        raise PagekinError(_INVALID_LOCATION)
    return url.set(drivername=_DRIVER_NAME)


def _parse_keyword_string(location: str) -> URL:
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        options = {name: str(value) for name, value in conninfo_to_dict(location).items()}
    except ProgrammingError:  # its message can quote part of the password
        raise PagekinError(_INVALID_LOCATION) from None
    # Lists of hosts and ports stay in the query, which SQLAlchemy passes on to libpq.
    is_single_port = options.get("port", "").isdecimal()
    is_single_host = "," not in options.get("host", "")
    return URL.create(
        _DRIVER_NAME,
        username=options.pop("user", None),
        password=options.pop("password", None),
        host=options.pop("host", None) if is_single_host else None,
        port=int(options.pop("port")) if is_single_host and is_single_port else None,
        database=options.pop("dbname", None),
        query=options,
    )
