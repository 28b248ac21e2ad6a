"""Write pages, with their history. No other module adds or replaces a page."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby, zip_longest
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select
from xxhash import xxh3_64_intdigest

from clustering.analysis.page import PageAnalysis
from clustering.pages import Page
from clustering.runtime.urls import get_site_name
from crawler.items import Capture, SkippedUrl
from crawler.store import schema, versions
from crawler.store.database import Database, iter_chunks, sanitize_text, upsert_rows
from crawler.store.history import RunKind
from crawler.store.interstitials import (
    InterstitialError,
    compute_text_key,
    roll_back_interstitials,
)
from crawler.store.packs import PackEntry, reclaim_packs, replace_features, write_entries
from crawler.store.reading import PageRow
from crawler.store.schema import compute_url_key, observations, page_versions, pages, sites
from crawler.store.sites import ensure_site_ids

# A page whose size changes by less than this, with the same title and tag counts, had a price or
# a token updated. It is not parsed again for the interstitial check.
_MINOR_SIZE_CHANGE = 0.02
_COUNT_COLUMN_NAMES = ("images", "objects", "links", "lists")
_EMPTY_ANALYSIS_VALUES = {"made_with": "", "title": ""} | dict.fromkeys(_COUNT_COLUMN_NAMES, 0)


@dataclass(frozen=True, slots=True)
class AnalyzedCapture:
    capture: Capture
    analysis: PageAnalysis
    is_xhr: bool = False  # the response to a script's request, which any other capture replaces


def get_capture_site(item: Capture | SkippedUrl) -> str:
    """Return the name of the site that `item` is stored under."""
    url = item.url if isinstance(item, SkippedUrl) else item.page.url
    return sanitize_text(item.site or get_site_name(url))


def compute_digest(page: Page) -> int:
    """Return a hash of the body and content type of `page` that fits a signed 64-bit column."""
    seed = xxh3_64_intdigest(sanitize_text(page.content_type).encode())
    return xxh3_64_intdigest(page.body, seed) >> 1


def format_timestamp(instant: datetime | None) -> str:
    """Return `instant` as ISO 8601 in UTC, in whole seconds; an empty string for None."""
    if instant is None:
        return ""
    return instant.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def write_pages(
    store: Database,
    analyzed: Sequence[AnalyzedCapture] = (),
    skipped: Sequence[SkippedUrl] = (),
    extra_operation: Callable[[Connection], object] | None = None,
    *,
    run_kind: RunKind = RunKind.CRAWL,
    accept_identical: bool = False,
) -> None:
    """Store `analyzed` pages and `skipped` URLs in one transaction with `extra_operation`.

    A page replaces the stored page of its URL, which becomes a previous version. Unless
    `accept_identical` is set, this raises `InterstitialError` after restoring such pages.
    """
    by_site: dict[str, list[AnalyzedCapture]] = defaultdict(list)
    for item in analyzed:
        by_site[get_capture_site(item.capture)].append(item)

    def write(connection: Connection) -> InterstitialError | None:
        site_ids = ensure_site_ids(connection, [*by_site, *map(get_capture_site, skipped)])
        _write_skipped_urls(connection, site_ids, skipped)
        writers = []
        for name, items in sorted(by_site.items()):
            writers.append(writer := _SiteWriter(connection, site_ids[name], run_kind))
            writer.write_captures(items)
        if extra_operation:
            extra_operation(connection)
        errors = [] if accept_identical else [writer.check_interstitials() for writer in writers]
        return next(filter(None, errors), None)

    if error := store.write(write):
        raise error


def finish_run(
    store: Database,
    site_names: Iterable[str],
    *,
    run_kind: RunKind = RunKind.CRAWL,
    accept_identical: bool = False,
) -> None:
    """End the open run of each site, after a last check that can raise `InterstitialError`."""
    names = sorted(site_names)

    def finish(connection: Connection, site_id: int) -> InterstitialError | None:
        if (run_id := versions.find_open_run(connection, site_id, run_kind)) is None:
            return None
        if not accept_identical:
            page_count = select(func.count(observations.c.page_id.distinct()))
            page_count = page_count.where(observations.c.run_id == run_id)
            if error := roll_back_interstitials(connection, run_id, page_count):
                _increment_revision(connection, site_id)
                return error
        versions.close_run(connection, run_id)
        return None

    def finish_all(connection: Connection) -> list[InterstitialError | None]:
        queries = (select(sites.c.id).where(sites.c.name.in_(c)) for c in iter_chunks(names))
        site_ids = [site_id for query in queries for site_id in connection.scalars(query)]
        return [finish(connection, site_id) for site_id in site_ids]

    if error := next(filter(None, store.write(finish_all)), None):
        raise error


def mark_pages_unchanged(connection: Connection, site_id: int, urls: Iterable[str]) -> None:
    """Record that the crawl fetched the stored pages at `urls` again and they had not changed."""
    rows = _find_pages(connection, site_id, urls).values()
    now = versions.format_observation_time(None)
    observed = [(row.id, now, row.digest) for row in rows]
    _add_observations(connection, site_id, RunKind.CRAWL, observed)


def mark_pages_gone(connection: Connection, site_id: int, urls: Iterable[str]) -> None:
    """Exclude the pages at `urls` from all results. Their bodies and history stay."""
    page_ids = [row.id for row in _find_pages(connection, site_id, urls).values() if not row.gone]
    if not page_ids:
        return
    _increment_revision(connection, site_id)
    for chunk in iter_chunks(page_ids):
        connection.execute(pages.update().where(pages.c.id.in_(chunk)).values(gone=True))
    now = versions.format_observation_time(None)
    _add_observations(connection, site_id, RunKind.CRAWL, [(id_, now, None) for id_ in page_ids])


def record_imported_responses(
    connection: Connection,
    site_id: int,
    captures: Sequence[Capture],
    gone_urls: Sequence[tuple[str, datetime]],
) -> None:
    """Add history for imported responses that do not replace their stored page.

    `captures` are older than the page, or equal to it. `gone_urls` have the date of a 404 or 410.
    """
    urls = [capture.page.url for capture in captures] + [url for url, _ in gone_urls]
    stored = _find_pages(connection, site_id, urls)
    observed: list[tuple[int, str, int | None]] = [
        (stored[url].id, versions.format_observation_time(date), None)
        for url, date in gone_urls
        if url in stored
    ]
    outdated: dict[tuple[int, int], Capture] = {}
    for capture in captures:
        row, digest = stored[capture.page.url], compute_digest(capture.page)
        observed.append((row.id, versions.format_observation_time(capture.captured_at), digest))
        if digest != row.digest:
            outdated[row.id, digest] = capture
    _write_outdated_versions(connection, outdated)
    _add_observations(connection, site_id, RunKind.IMPORT, observed)


def replace_page_analyses(
    store: Database, analyzed: Sequence[tuple[PageRow, PageAnalysis]]
) -> None:
    """Store new analyses of stored pages, except for pages that were replaced in the meantime."""
    analyses = {(row.id, row.digest): analysis for row, analysis in analyzed}

    def write(connection: Connection) -> None:
        for page_ids in iter_chunks(row.id for row, _ in analyzed):
            query = select(pages.c.pack_id, pages.c.slot, pages.c.id, pages.c.digest)
            query = query.where(pages.c.id.in_(page_ids)).order_by(pages.c.pack_id)
            rows = connection.execute(query.with_for_update()).all()
            current_rows = (row for row in rows if (row.id, row.digest) in analyses)
            for pack_id, group in groupby(current_rows, lambda row: row.pack_id):
                updates = [(row, analyses[row.id, row.digest]) for row in group]
                features = {row.slot: analysis.features for row, analysis in updates}
                replace_features(connection, pack_id, features)
                connection.execute(
                    pages.update().where(pages.c.id == bindparam("page_id")),
                    [_build_analysis_values(new) | {"page_id": row.id} for row, new in updates],
                )

    store.write_derived(write)


class _SiteWriter:
    """Writes one site's pages within one transaction."""

    def __init__(self, connection: Connection, site_id: int, run_kind: RunKind) -> None:
        self._connection, self._site_id = connection, site_id
        self._revision = _increment_revision(connection, site_id)  # also locks the site
        self._run_id = versions.ensure_open_run(connection, site_id, run_kind)
        self._text_keys: set[int] = set()

    def write_captures(self, items: Sequence[AnalyzedCapture]) -> None:
        by_url: dict[str, list[AnalyzedCapture]] = defaultdict(list)
        for item in items:
            by_url[sanitize_text(item.capture.page.url)].append(item)
        self._write_secrets({secret for item in items for secret in item.capture.echoed_secrets})
        # Several captures of a URL replace each other in order, so each pass takes one of them.
        for one_per_url in zip_longest(*by_url.values()):
            self._replace_pages({u: i for u, i in zip(by_url, one_per_url, strict=True) if i})

    def check_interstitials(self) -> InterstitialError | None:
        if not self._text_keys:
            return None
        page_count = select(func.count()).where(pages.c.site_id == self._site_id, ~pages.c.gone)
        return roll_back_interstitials(self._connection, self._run_id, page_count, self._text_keys)

    def _write_secrets(self, values: Iterable[str]) -> None:
        rows = [
            {"site_id": self._site_id, "value_key": compute_url_key(value), "value": value}
            for value in map(sanitize_text, values)
        ]
        upsert_rows(self._connection, schema.secrets, rows, ["site_id", "value_key"], replace=False)

    def _replace_pages(self, items: Mapping[str, AnalyzedCapture]) -> None:
        connection = self._connection
        stored = _find_pages(connection, self._site_id, items)
        rows = {url: self._build_page_row(url, item) for url, item in items.items()}
        # A script's response was never a version of the page that replaces it.
        xhr_ids = {row.id for url, row in stored.items() if row.is_xhr and not items[url].is_xhr}
        for chunk in iter_chunks(xhr_ids):
            connection.execute(observations.delete().where(observations.c.page_id.in_(chunk)))
        changed = {
            url: row
            for url, row in stored.items()
            if row.digest != rows[url]["digest"] and row.id not in xhr_ids
        }
        keyed_ids = self._find_keyed_pages(row.id for row in changed.values())
        text_keys = {
            url: compute_text_key(connection, items[url].capture.page, row.id, row.digest)
            for url, row in changed.items()
            if row.id in keyed_ids or not _is_minor_change(row, rows[url])
        }
        self._text_keys.update(text_keys.values())
        versions.archive_current_versions(connection, [row.id for row in changed.values()])
        self._upsert_pages(list(items.values()), list(rows.values()))
        observation_rows = [
            {
                "page_id": row.id,
                "run_id": self._run_id,
                "observed_at": versions.format_observation_time(items[url].capture.captured_at),
                "digest": row.digest,
                "text_key": text_keys.get(url),
            }
            for url, row in _find_pages(connection, self._site_id, items).items()
        ]
        connection.execute(observations.insert(), observation_rows)
        versions.prune_history(connection, [row.id for row in stored.values()])
        reclaim_packs(connection, [row.pack_id for row in stored.values()])

    def _find_keyed_pages(self, page_ids: Iterable[int]) -> set[int]:
        """Return those of `page_ids` that already have a text key in this run."""
        keyed_ids: set[int] = set()
        for chunk in iter_chunks(page_ids):
            query = select(observations.c.page_id, observations.c.run_id).where(
                observations.c.page_id.in_(chunk), observations.c.text_key.is_not(None)
            )
            # Filtering by run in SQL would make SQLite scan the whole run.
            rows = self._connection.execute(query)
            keyed_ids.update(row.page_id for row in rows if row.run_id == self._run_id)
        return keyed_ids

    def _build_page_row(self, url: str, item: AnalyzedCapture) -> dict[str, Any]:
        return {
            **_build_capture_values(item.capture),
            **_build_analysis_values(item.analysis),
            "site_id": self._site_id,
            "url_key": compute_url_key(url),
            "url": url,
            "revision": self._revision,
            "gone": False,
            "is_xhr": item.is_xhr,
        }

    def _upsert_pages(self, items: list[AnalyzedCapture], rows: list[dict[str, Any]]) -> None:
        entries = [PackEntry(item.capture.page.body, item.analysis.features) for item in items]
        locations = write_entries(self._connection, entries)
        rows = [row | location for row, location in zip(rows, locations, strict=True)]
        upsert_rows(self._connection, pages, rows, ["site_id", "url_key"])
        skipped = schema.skipped
        for keys in iter_chunks(row["url_key"] for row in rows):
            is_stored = (skipped.c.site_id == self._site_id) & skipped.c.url_key.in_(keys)
            self._connection.execute(skipped.delete().where(is_stored))


def _find_pages(connection: Connection, site_id: int, urls: Iterable[str]) -> dict[str, Row[Any]]:
    """Return the `pages` row for each of `urls` that is stored."""
    urls_by_key = {compute_url_key(sanitize_text(url)): url for url in urls}
    rows: dict[str, Row[Any]] = {}
    for keys in iter_chunks(urls_by_key):
        query = select(pages).where(pages.c.site_id == site_id, pages.c.url_key.in_(keys))
        rows |= {urls_by_key[row.url_key]: row for row in connection.execute(query)}
    return rows


def _is_minor_change(old: Row[Any], new: Mapping[str, Any]) -> bool:
    names = ("title", *_COUNT_COLUMN_NAMES)
    is_same_size = abs(new["size"] - old.size) <= _MINOR_SIZE_CHANGE * old.size
    return is_same_size and all(getattr(old, name) == new[name] for name in names)


def _add_observations(
    connection: Connection,
    site_id: int,
    run_kind: RunKind,
    observed: Sequence[tuple[int, str, int | None]],
) -> None:
    """`observed` has the page id, time and digest of each observation."""
    if not observed:
        return
    run_id = versions.ensure_open_run(connection, site_id, run_kind)
    rows = [
        {"page_id": page_id, "run_id": run_id, "observed_at": observed_at, "digest": digest}
        for page_id, observed_at, digest in observed
    ]
    connection.execute(observations.insert(), rows)
    versions.prune_history(connection, {page_id for page_id, _, _ in observed})


def _write_outdated_versions(
    connection: Connection, captures: dict[tuple[int, int], Capture]
) -> None:
    """`captures` is keyed by page id and digest. Their empty analysis version forces a rebuild."""
    key_columns = (page_versions.c.page_id, page_versions.c.digest)
    for page_ids in iter_chunks({page_id for page_id, _ in captures}):
        query = select(*key_columns).where(page_versions.c.page_id.in_(page_ids))
        for page_id, digest in connection.execute(query):
            captures.pop((page_id, digest), None)
    if not captures:
        return
    entries = [PackEntry(capture.page.body, b"") for capture in captures.values()]
    locations = write_entries(connection, entries)
    rows = [
        _build_capture_values(capture) | _EMPTY_ANALYSIS_VALUES | location | {"page_id": page_id}
        for ((page_id, _), capture), location in zip(captures.items(), locations, strict=True)
    ]
    connection.execute(page_versions.insert(), rows)


def _build_capture_values(capture: Capture) -> dict[str, Any]:
    return {
        "size": len(capture.page.body),
        "digest": compute_digest(capture.page),
        "content_type": sanitize_text(capture.page.content_type),
        "captured_at": format_timestamp(capture.captured_at),
        "record_id": sanitize_text(capture.record_id),
        "etag": sanitize_text(capture.etag),
        "last_modified": sanitize_text(capture.last_modified),
    }


def _build_analysis_values(analysis: PageAnalysis) -> dict[str, Any]:
    counts = analysis.counts
    return {
        "made_with": analysis.made_with,
        "title": sanitize_text(analysis.title),
        "images": counts.images,
        "objects": counts.objects,
        "links": counts.links,
        "lists": counts.lists,
    }


def _write_skipped_urls(
    connection: Connection, site_ids: Mapping[str, int], skipped: Iterable[SkippedUrl]
) -> None:
    reasons = {
        (site_ids[get_capture_site(item)], sanitize_text(item.url)): sanitize_text(item.reason)
        for item in skipped
    }
    rows = [
        {"site_id": site_id, "url_key": compute_url_key(url), "url": url, "reason": reason}
        for (site_id, url), reason in reasons.items()
    ]
    upsert_rows(connection, schema.skipped, rows, ["site_id", "url_key"])


def _increment_revision(connection: Connection, site_id: int) -> int:
    statement = sites.update().where(sites.c.id == site_id).values(revision=sites.c.revision + 1)
    return int(connection.execute(statement.returning(sites.c.revision)).scalar_one())
