"""Name the site of a directory whose pages have no web URL, so that two directories stay apart."""

import os
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path

from sqlalchemy import Connection

from crawler.importers.urls import build_directory_url, slugify_site_name
from crawler.store.database import Database
from crawler.store.notes import read_note, write_note
from crawler.store.reading import read_page_digests

_SOURCE_NOTE = "source of {}"
_MAX_PARENT_NAME_LENGTH = 20


class DirectorySites:
    """Maps source directories to site names, and stores that mapping in notes."""

    def __init__(self, store: Database) -> None:
        self._store = store
        self._source_keys: dict[str, list[str]] = {}  # by site name

    def choose_name(self, name: str, source: Path, paths: Collection[str]) -> str:
        """Return the site for the `paths` in `source`: `name`, unless another source has it."""
        keys = self._list_source_keys(source)
        site = next(s for s in _iter_site_names(name, source) if self._is_usable(s, keys, paths))
        self._source_keys[site] = keys
        return site

    def save_sources(self, site_names: Collection[str]) -> None:
        def write_notes(connection: Connection) -> None:
            for site in self._source_keys.keys() & site_names:
                write_note(connection, _SOURCE_NOTE.format(site), self._source_keys[site])

        if self._source_keys:
            self._store.write(write_notes)

    def _list_source_keys(self, source: Path) -> list[str]:
        """Return the absolute path, and the path from the store, which survives moving both."""
        keys = [source.as_uri()]
        if self._store.path and self._store.path.anchor == source.anchor:
            keys.append(ascii(os.path.relpath(source, self._store.path.resolve().parent)))
        return keys

    def _is_usable(self, site: str, keys: list[str], paths: Collection[str]) -> bool:
        note_name = _SOURCE_NOTE.format(site)
        if stored_keys := self._source_keys.get(site) or read_note(
            self._store, note_name, list[str]
        ):
            return not set(stored_keys).isdisjoint(keys)
        # A site with no recorded source is usable unless only a minority of the paths match.
        stored_urls = {url for url, *_ in read_page_digests(self._store, site)}
        match_count = sum(build_directory_url(site) + path in stored_urls for path in paths)
        return not match_count or 2 * match_count > min(len(stored_urls), len(paths))


def _iter_site_names(name: str, source: Path) -> Iterator[str]:
    yield name
    yield slugify_site_name(f"{source.parent.name[:_MAX_PARENT_NAME_LENGTH]}-{name}")
    yield from (f"{name}-{number}" for number in count(2))
