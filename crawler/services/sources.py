"""Read the pages that a command's argument names: a URL, a path, or `-` for standard input."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from clustering.dom.parser import MAX_PAGE_BYTES
from clustering.errors import PagekinError
from clustering.pages import Page
from crawler.items import Capture, SkippedUrl
from crawler.system.console import log_message

StoredPageLookup = Callable[[str], Page | None]

STANDARD_INPUT = "-"
_BINARY_CHECK_BYTES = 1024
_URL = re.compile(r"(?:https?|file)://|www\.", re.IGNORECASE)


def read_source(
    source: str, url: str | None, find_stored_page: StoredPageLookup | None
) -> Iterator[Page | SkippedUrl]:
    """Yield the pages of `source`. `url` is the original URL of a file or a directory.

    A URL is fetched only if `find_stored_page` returns None for it.
    """
    if url and "://" not in url:
        url = f"https://{url}"
    if source == STANDARD_INPUT:
        yield _read_standard_input(url)
    elif _URL.match(source) and not os.path.lexists(source):
        yield _read_url(source, find_stored_page)
    elif os.path.lexists(source):
        yield from _read_path(Path(source), url)
    else:
        raise PagekinError(f"{source}: no such file. A URL starts with http:// or https://")


def read_single_page(
    source: str, url: str | None, find_stored_page: StoredPageLookup | None
) -> Page:
    pages = (page for page in read_source(source, url, find_stored_page) if isinstance(page, Page))
    first = next(pages, None)
    if first is None or next(pages, None):
        raise PagekinError(f"{source} is not one page: import it, then give a page's URL")
    return first


def _read_standard_input(url: str | None) -> Page:
    body = sys.stdin.buffer.read(MAX_PAGE_BYTES + 1) if sys.stdin else b""
    if not body.strip():
        raise PagekinError("standard input is empty: pipe a page's HTML into it")
    if b"\0" in body[:_BINARY_CHECK_BYTES] and not body.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise PagekinError("standard input is not HTML. Give an archive by its path")
    return Page(url or "", body)


def _read_url(url: str, find_stored_page: StoredPageLookup | None) -> Page:
    if find_stored_page and (page := find_stored_page(url.partition("#")[0])):
        log_message(f"Using the stored copy of {page.url}. Give --fetch for the live page.")
        return page
    from crawler.spiders.page import fetch_page

    return fetch_page(url)


def _read_path(path: Path, url: str | None) -> Iterator[Page | SkippedUrl]:
    from crawler.importers import read_captures

    # `url` is the base URL of a directory, and the whole URL of a single page.
    is_page = path.is_file() and path.suffix.lower() in ("", ".html", ".htm", ".xhtml", ".php")
    results = read_captures(path, None if is_page else url)
    first, second = next(results, None), next(results, None)
    if first and second:
        for entry in chain((first, second), results):
            yield entry.page if isinstance(entry, Capture) else entry
    elif isinstance(first, Capture):
        yield replace(first.page, url=url) if url and is_page else first.page
    else:
        raise PagekinError(f"{path}: {first.reason if first else 'it holds no page'}")
