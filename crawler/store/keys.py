"""The keys that identify a page's URL. Stores hold the hashes, so they must not change."""

from string import punctuation
from urllib.parse import quote

from xxhash import xxh3_64_intdigest

from clustering.runtime.urls import LOCAL_SITE_NAME, Parameter, parse_page_url


def hash_text(text: str) -> int:
    """Return a hash of `text` that fits a signed 64-bit column."""
    return xxh3_64_intdigest(text.encode("utf-8", "replace")) >> 1


def compute_key(location: str, parameters: list[Parameter]) -> int:
    """Return the key of the `location` and `parameters` that `parse_page_url` returned."""
    return hash_text(f"{location}\0{parameters}" if parameters else location)


def compute_page_key(url: str) -> int:
    """Return a key that is equal for all equivalent forms of `url`."""
    return compute_key(*parse_page_url(url))


def compute_lookup_key(url: str) -> str:
    """Return a key for finding the stored page that a link or a typed `url` refers to.

    Unlike the page key, it ignores a trailing slash and `index.html`.

    >>> compute_lookup_key("https://www.a.example/%61/index.html#top")
    'a.example/a'
    >>> compute_lookup_key("/a/?c=2&b=1")
    '/a?b=1&c=2'
    """
    url = quote(url.partition("#")[0], punctuation, errors="replace")
    location, parameters = parse_page_url(url if "://" in url else f"//{url}")
    location = location.removeprefix(LOCAL_SITE_NAME) if url.startswith("/") else location
    query = "?" * bool(parameters) + "&".join(map("=".join, parameters))
    return location.removesuffix("index.html").rstrip("/") + query
