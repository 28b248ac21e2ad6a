"""Read a site's pages: their metadata, bodies and features, and the URLs that were skipped."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, overload

from sqlalchemy import Connection, bindparam, case, exists, func, select

from clustering.dom.blocks import Counts
from clustering.pages import Page
from crawler.items import SkippedUrl
from crawler.store.database import Database, iter_chunks
from crawler.store.packs import PackColumn, PackReader
from crawler.store.schema import compute_url_key, observations, pages, secrets, sites, skipped
from crawler.system.batches import BATCH_PAGES

_FEATURE_CHUNK_SIZE = 16 * BATCH_PAGES  # records held in memory while iterating
_SELECT_LOCATIONS = (
    select(pages.c.id, pages.c.url, pages.c.content_type, pages.c.pack_id, pages.c.slot)
    .where(pages.c.id.in_(bindparam("ids", expanding=True)))
    .order_by(pages.c.pack_id)
)


class PageRow(NamedTuple):
    """A stored page's metadata. It is a tuple because a site can have millions."""

    id: int
    url: str
    title: str
    size: int
    digest: int
    captured_at: str
    record_id: str
    etag: str
    last_modified: str
    made_with: str
    revision: int
    pack_id: int
    images: int
    objects: int
    links: int
    lists: int

    @property
    def counts(self) -> Counts:
        return Counts(self.images, self.objects, self.links, self.lists)


def page_rows(store: Database, site_id: int, url: str | None = None) -> list[PageRow]:
    """Return the site's pages in the order that is cheapest to read, or only the one at `url`."""
    query = select(*(pages.c[name] for name in PageRow._fields))
    query = query.where(pages.c.site_id == site_id, ~pages.c.gone)
    if url is not None:
        query = query.where(pages.c.url_key == compute_url_key(url))
    query = query.order_by(pages.c.pack_id, pages.c.slot)
    return store.read(lambda connection: list(map(PageRow._make, connection.execute(query))))


def read_page_digests(store: Database, site_name: str) -> Sequence[tuple[str, str, int, bool]]:
    """Return each page's URL, the time its body was last observed, its digest and `is_xhr`.

    The time is empty for a capture that has no date.
    """
    is_current = (observations.c.page_id == pages.c.id) & (observations.c.digest == pages.c.digest)
    latest = select(func.max(observations.c.observed_at)).where(is_current).scalar_subquery()
    observed_at = case((pages.c.captured_at == "", ""), else_=func.coalesce(latest, ""))
    query = select(pages.c.url, observed_at, pages.c.digest, pages.c.is_xhr).join(sites)
    return store.fetch_rows(query.where(sites.c.name == site_name))


def read_pages(store: Database, page_ids: Sequence[int]) -> list[Page]:
    """Return the page for each of `page_ids`, in that order."""
    return [Page(*entry) for entry in _read_entries(store, page_ids, "bodies")]


def read_features(store: Database, page_ids: Sequence[int]) -> list[bytes]:
    """Return the feature record for each of `page_ids`, in that order."""
    return [record for _, record, _ in _read_entries(store, page_ids, "features")]


def _read_entries(
    store: Database, page_ids: Sequence[int], column: PackColumn
) -> list[tuple[str, bytes, str]]:
    """Return the URL, the item of `column` and the content type of each page."""

    def read(connection: Connection) -> list[tuple[str, bytes, str]]:
        # Pages are located and read in one snapshot, because a crawl may be repacking them.
        reader = PackReader(connection, column)
        entries = {
            page_id: (url, reader.read_entry(pack_id, index), content_type)
            for ids in iter_chunks(page_ids)
            for page_id, url, content_type, pack_id, index in connection.execute(
                _SELECT_LOCATIONS, {"ids": ids}
            ).all()
        }
        return [entries[page_id] for page_id in page_ids]

    return store.read(read)


class StoredFeatures(Sequence[bytes]):
    """The feature records of `rows`, read from `store` on access."""

    def __init__(self, store: Database, rows: Sequence[PageRow]) -> None:
        self._store, self._page_ids = store, [row.id for row in rows]

    def __len__(self) -> int:
        return len(self._page_ids)

    def __iter__(self) -> Iterator[bytes]:
        for page_ids in iter_chunks(self._page_ids, _FEATURE_CHUNK_SIZE):
            yield from read_features(self._store, page_ids)

    @overload
    def __getitem__(self, index: int) -> bytes: ...
    @overload
    def __getitem__(self, index: slice) -> list[bytes]: ...
    def __getitem__(self, index: int | slice) -> bytes | list[bytes]:
        if isinstance(index, slice):
            return read_features(self._store, self._page_ids[index])
        return read_features(self._store, [self._page_ids[index]])[0]


def read_skipped_urls(store: Database, site_id: int) -> list[SkippedUrl]:
    """Return the site's skipped URLs that have no stored page, sorted by reason and URL."""
    is_same_url = (pages.c.site_id == skipped.c.site_id) & (pages.c.url_key == skipped.c.url_key)
    query = select(skipped.c.url, skipped.c.reason).where(skipped.c.site_id == site_id)
    rows = store.fetch_rows(query.where(~exists().where(is_same_url, ~pages.c.gone)))
    return sorted((SkippedUrl(*row) for row in rows), key=lambda item: (item.reason, item.url))


def read_secrets(store: Database, site_id: int) -> list[str]:
    """Return the credentials that the site's pages or URLs were seen to contain."""
    query = select(secrets.c.value).where(secrets.c.site_id == site_id)
    return sorted(value for (value,) in store.fetch_rows(query))
