"""Resolve, normalize and parse URLs."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from lxml import etree
from w3lib.url import safe_url_string

Parameter = tuple[str, str]

LOCAL_SITE_NAME = "local"  # the site of a page whose URL has no host
_MAX_HREF_LENGTH = 2**16  # a longer href is inline data
_MAX_DIRECTORY_NAME_LENGTH = 200
_DEFAULT_PORTS = {"https": 443}

_WEB_URL = re.compile(r"https?://[^/?#\s]", re.IGNORECASE)
_ORIGIN = re.compile(r"[^/?#]*//[^/?#]*")
_URL_PARTS = re.compile(r"([^/]*//[^/?]*)([^?]*)\??(.*)", re.DOTALL)
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:")
# Most references need no escaping and have no dot segment, so they can be joined as strings.
_NORMALIZED_TEXT = re.compile(r"(?:[\w\-~!$&()*+,;=:@/?]++|%[0-9A-F]{2}|(?<=[^./])\.)*+", re.ASCII)
_NORMALIZED_ORIGIN = re.compile(r"https?://[a-z0-9.-]+(?::(?!80/|443/)[1-9]\d{1,3})?(?=/)")
_SIMPLE_REFERENCE = re.compile(r"(/|(?:\.\./)*)(?![^?#]*/[./])([\w%-][\w%.,=&+/-]*(?:\?[^\s#]+)?)")
_REMOVE_TABS_AND_NEWLINES = str.maketrans("", "", "\t\r\n")
_DIGIT_RUN = re.compile(r"\d+")
_EXTENSION = re.compile(r"\.([a-zA-Z][a-zA-Z0-9]{0,4}|7z)$")
CAMPAIGN_PARAMETER = re.compile(r"utm_\w+|gclid|fbclid|msclkid|yclid|mc_[ce]id|_ga|_gl")
# Web frameworks reserve these names for the session id, so they never identify a page.
SESSION_PARAMETER = re.compile(
    r"jsessionid|phpsessid|aspsessionid\w*|oscsid|zenid|xtcsid|modsid|cfid|cftoken|force_sid",
    re.IGNORECASE,
)
_select_base_hrefs = etree.XPath("//base/@href", smart_strings=False)


def is_web_url(url: str) -> bool:
    """Return whether `url` is an absolute HTTP or HTTPS URL."""
    return bool(_WEB_URL.match(url))


def resolve_url(base_url: str, reference: str) -> str | None:
    """Return `reference` as an absolute URL, with its fragment and escapes unchanged.

    The result is None for a script, inline data, a bare `#` or a malformed URL.

    >>> resolve_url("http://a.example/b/c", "../d#top"), resolve_url("http://a.example/", "#")
    ('http://a.example/d#top', None)
    """
    if reference.startswith(("http://", "https://")):
        return reference
    if reference[:11].lower().startswith(("javascript:", "data:")) or reference == "#":
        return None
    match = _SIMPLE_REFERENCE.fullmatch(reference)
    directory_url = _join_urls(base_url, ".") or ""
    if not match or not directory_url.startswith("http"):
        return _join_urls(base_url, reference)
    # Many references share their leading "../", so that part of the join is a cache hit.
    return (_join_urls(directory_url, match[1]) or "") + match[2]


@lru_cache(maxsize=4096)
def _join_urls(base_url: str, reference: str) -> str | None:
    try:
        return urljoin(base_url, reference)
    except ValueError:
        return None


def get_base_url(root: Any, page_url: str) -> str:
    """Return the URL that links are relative to: the first `<base>` in `root`, or `page_url`."""
    hrefs: Any = _select_base_hrefs(root)
    return (resolve_url(page_url, hrefs[0].strip()) if hrefs else None) or page_url


def normalize_url(base_url: str, href: str, encoding: str = "utf-8") -> str | None:
    """Return the URL that a browser requests for `href`, or None if it is not HTTP or HTTPS.

    `base_url` must be normalized or empty. `encoding` applies to the query.

    >>> normalize_url("http://a.example/b/c", "../d e#top"), normalize_url("", "mailto:x@y")
    ('http://a.example/d%20e', None)
    """
    href = href.partition("#")[0].strip()
    if not href or len(href) > _MAX_HREF_LENGTH:
        return None if href else base_url
    if _SCHEME.match(href) and href[:4].lower() != "http":
        return None
    prefix, suffix = _split_reference(base_url, href)
    if prefix and _NORMALIZED_TEXT.fullmatch(suffix):
        return prefix + (suffix[:-1] if suffix.find("?") == len(suffix) - 1 else suffix)
    return _normalize_with_parser(base_url, href, encoding)


def _split_reference(base_url: str, href: str) -> tuple[str, str]:
    """Return the normalized prefix of the resolved `href`, empty if unknown, and the remainder."""
    if _SCHEME.match(href):
        match = _NORMALIZED_ORIGIN.match(href)
        return (match[0], href[match.end() :]) if match else ("", href)
    origin, path, _ = split_url(base_url)
    if href[0] == "/":
        return "" if href[:2] == "//" else origin, href
    if href[0] == "?":
        return origin + path, href
    directory, suffix = path[: path.rfind("/")], href.removeprefix("./")
    while suffix[:3] == "../":
        directory, suffix = directory.rpartition("/")[0], suffix[3:]
    return f"{origin}{directory}/", suffix


def _normalize_with_parser(base_url: str, href: str, encoding: str) -> str | None:
    path, separator, query = href.translate(_REMOVE_TABS_AND_NEWLINES).partition("?")
    try:
        url = urljoin(base_url, path.replace("\\", "/") + separator + query)
        if not is_web_url(url):
            return None
        # Browsers encode the query of a UTF-16 page as UTF-8.
        parts = urlsplit(safe_url_string(url, "utf-8" if encoding.startswith("utf") else encoding))
        hostname, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        return None
    if not re.fullmatch(r"[\w.-]+|[\da-f:.]+", hostname, re.ASCII):
        return None
    origin = f"{parts.scheme}://{_format_netloc(parts.scheme, hostname, port)}"
    return origin + _remove_dot_segments(parts.path) + (f"?{parts.query}" if parts.query else "")


def _format_netloc(scheme: str, hostname: str, port: int | None) -> str:
    host = f"[{hostname}]" if ":" in hostname else hostname
    return host if port in (None, _DEFAULT_PORTS.get(scheme, 80)) else f"{host}:{port}"


def _remove_dot_segments(path: str) -> str:
    segments: list[str] = []
    decoded_segment = ""
    for segment in path.split("/")[1:]:
        decoded_segment = segment.lower().replace("%2e", ".")
        if decoded_segment == "..":
            del segments[-1:]
        elif decoded_segment != ".":
            segments.append(segment)
    return "/" + "/".join(segments + [""] * (decoded_segment in (".", "..")))


def split_url(url: str) -> tuple[str, str, str]:
    """Return the origin, path and query of a normalized `url`."""
    match = _URL_PARTS.match(url)
    return (match[1], match[2], match[3]) if match else ("", url, "")


def get_hostname(url: str) -> str:
    """Return the lowercase host of `url` without its port, or "" if it has none."""
    return _parse_hostname(split_url(url)[0])


@lru_cache(maxsize=4096)
def _parse_hostname(origin: str) -> str:
    try:
        return urlsplit(origin).hostname or ""
    except ValueError:
        return ""


def get_site_name(url: str) -> str:
    """Return the host and port of `url`, without `www.` or a default port.

    >>> get_site_name("https://www.Shop.example:443/a"), get_site_name("http://localhost:8000")
    ('shop.example', 'localhost:8000')
    """
    match = _ORIGIN.match(url)
    return _parse_site_name(match[0]) if match else LOCAL_SITE_NAME


@lru_cache(maxsize=4096)
def _parse_site_name(origin: str) -> str:
    try:
        parts = urlsplit(origin)
        hostname, port = (parts.hostname or "").rstrip(".").removeprefix("www."), parts.port
    except ValueError:
        return LOCAL_SITE_NAME
    with suppress(UnicodeError):
        hostname = hostname.encode("idna").decode()
    return _format_netloc(parts.scheme, hostname, port) if hostname else LOCAL_SITE_NAME


def get_site_directory_name(site_name: str) -> str:
    """Return `site_name` as a directory name that is valid on any file system."""
    return re.sub(r"[^\w.-]|^\.|\.$", "_", site_name)[:_MAX_DIRECTORY_NAME_LENGTH]


def is_session_parameter(name: str) -> bool:
    """Return whether a web framework reserves the parameter `name` for its session id."""
    return bool(SESSION_PARAMETER.fullmatch(name))


def parse_page_url(url: str) -> tuple[str, list[Parameter]]:
    """Return the location (site and path) of `url`, and the parameters that identify its page.

    Both are decoded, and the parameters are sorted.

    >>> parse_page_url("https://www.a.example/%70;jsessionid=1?b=2&utm_source=x&a=1")
    ('a.example/p', [('a', '1'), ('b', '2')])
    """
    origin, path, query = split_url(url)
    pairs = query.replace("+", " ").split("&") if query else []
    if ";" in path:
        path, *path_pairs = re.split(r";(?=\w+=[^/]*$)", path)
        pairs += path_pairs
    parameters = sorted(
        (_decode_escapes(name), _decode_escapes(value))
        for name, _, value in (pair.partition("=") for pair in pairs if pair)
        if not CAMPAIGN_PARAMETER.fullmatch(name) and not is_session_parameter(name)
    )
    # An escaped slash is part of a segment, and not equivalent to a separator.
    decoded_path = _decode_escapes(path.replace("%2F", "%252F").replace("%2f", "%252F"))
    return get_site_name(origin) + (decoded_path or "/"), parameters


def _decode_escapes(text: str) -> str:
    return unquote(text, "latin-1") if "%" in text else text


def get_extension(path: str) -> str:
    """Return the lowercase file extension of `path` without its dot, or ""."""
    match = _EXTENSION.search(path[-6:])
    return match[1].lower() if match else ""


def compute_url_shape(url: str) -> str:
    """Return the site, first directory, depth, extension and parameter names of `url`.

    The URLs of one template tend to share them.

    >>> compute_url_shape("http://a.example/shop/tools/saw-2.html?size=3")
    'a.example/shop/*/*.html?size'
    """
    location, parameters = parse_page_url(url)
    site_name, *directories, name = location.split("/")
    if directories:
        directories = [_DIGIT_RUN.sub("#", directories[0]), *"*" * (len(directories) - 1)]
    if directories or not parameters:  # otherwise the name is a script's, such as viewtopic.php
        name = f"*.{extension}" if (extension := get_extension(location)) else "*" * bool(name)
    shape = "/".join([site_name, *directories, name])
    return f"{shape}?{'&'.join(dict(parameters))}" if parameters else shape
