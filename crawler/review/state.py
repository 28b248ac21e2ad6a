"""The server's store, and a cache of each site's views that follows changes to it."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from flask import abort, current_app

from crawler.job import SiteResult, load_site_result
from crawler.report.sampling import ClusterSample
from crawler.report.views import SiteViews
from crawler.review.tables.sources import TableSource
from crawler.review.tables.table import DataTable
from crawler.store.database import Database, StoreError
from crawler.store.decisions import read_active_decisions
from crawler.store.notes import read_note, write_note
from crawler.store.sites import Site, find_site
from crawler.system.console import show_progress
from crawler.system.workers import Workers

# Views hold a row for every page, so only the last few sites' are kept.
_MAX_CACHED_SITE_COUNT = 4
_MAX_CACHED_TABLE_COUNT = 6
_KEY_NOTE = "bookmarklet key"


class ReviewState:
    def __init__(self, store: Database, workers: Workers | None) -> None:
        self.store, self._workers = store, workers
        self._views: OrderedDict[str, SiteViews] = OrderedDict()
        self._tables: OrderedDict[tuple[str, str], DataTable] = OrderedDict()
        self._lock = threading.Lock()  # two requests must not cluster one site twice

    def get_site(self, name: str) -> Site:
        return find_site(self.store, name) or abort(404, f"The store has no site {name}.")

    def load_views(self, name: str) -> SiteViews:
        with self._lock:
            site, cached = self.get_site(name), self._views.get(name)
            state = (site, read_active_decisions(self.store, site.id))
            if not cached or (cached.result.site, cached.result.active_decisions) != state:
                with show_progress() as progress:
                    result = load_site_result(self.store, site, self._workers, progress)
                samples = _get_reusable_samples(cached, result) if cached else {}
                self._views[name] = SiteViews(result, self._workers, known_samples=samples)
                for key in [key for key in self._tables if key[0] == name]:
                    self._tables.pop(key).cancel()
            self._views.move_to_end(name)
            if len(self._views) > _MAX_CACHED_SITE_COUNT:
                self._views.popitem(last=False)
            return self._views[name]

    def load_table(self, site: SiteViews, source: TableSource) -> DataTable:
        """Return the table of `source`, and start to read it unless it is cached."""
        with self._lock:
            key = (site.name, source.key)
            table = self._tables.get(key)
            is_current = self._views.get(site.name) is site  # a decision may have replaced it
            if not (table and is_current) or table.error or table.source.version != source.version:
                table = DataTable(source)
                table.start_reading(self._workers or Workers())
            if is_current:
                self._tables[key] = table
                self._tables.move_to_end(key)
            if len(self._tables) > _MAX_CACHED_TABLE_COUNT:
                self._tables.popitem(last=False)[1].cancel()
            return table

    @cached_property
    def bookmarklet_key(self) -> str:
        """A persistent secret that distinguishes the user's bookmarklets from imitations."""
        with self._lock:
            if key := read_note(self.store, _KEY_NOTE, str):
                return key
            new_key = secrets.token_urlsafe(18)
            with suppress(StoreError):  # a store that is read-only can still be viewed
                self.store.write(lambda connection: write_note(connection, _KEY_NOTE, new_key))
            return new_key


def get_state() -> ReviewState:
    state: ReviewState = current_app.extensions["pagekin"]
    return state


def _get_reusable_samples(views: SiteViews, result: SiteResult) -> Mapping[str, ClusterSample]:
    """Return the samples that `views` has read, if `result` has the same pages and clusters."""
    if (views.result.site, views.result.placements) != (result.site, result.placements):
        return {}
    return views.samples if "samples" in vars(views) else views.known_samples
