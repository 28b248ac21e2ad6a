"""Read every capture under a path, in any supported format."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import BinaryIO, TypeAlias

from crawler.importers.arc import read_arc
from crawler.importers.archives import ArchiveCache
from crawler.importers.files import READ_ERRORS, InputFile, describe_read_error
from crawler.importers.formats import Format
from crawler.importers.har import read_har
from crawler.importers.inventory import Inventory, build_inventory
from crawler.importers.saved_pages import read_saved_page
from crawler.importers.scrapy_cache import read_cache_entry
from crawler.importers.urls import assign_urls, validate_base_url
from crawler.importers.warc import WarcReader
from crawler.ingest.decoding import READ_LIMIT
from crawler.items import Capture, SkippedUrl
from crawler.store.writing import get_capture_site

ReadResult: TypeAlias = Capture | SkippedUrl
ProgressCallback: TypeAlias = Callable[[int, int], None]
# Takes a default name, the source directory and its pages' paths. Returns the site's name.
SiteNamer: TypeAlias = Callable[[str, Path, Collection[str]], str]

_RECORDS_PER_PROGRESS_CALL = 32


def read_captures(
    path: Path,
    base_url: str | None = None,
    on_progress: ProgressCallback | None = None,
    choose_site_name: SiteNamer = lambda name, source, paths: name,
) -> Iterator[ReadResult]:
    """Lazily yield each capture under `path`, and a `SkippedUrl` for each other record or file.

    `base_url` is the URL of a directory of saved pages; archives keep their own URLs.
    `on_progress` receives the bytes read and the total. `choose_site_name` names the site of
    pages that have no web URL. A missing or unsupported `path` raises `PagekinError` at once.
    """
    base_url = validate_base_url(base_url) if base_url else None
    with ExitStack() as cleanup:
        inventory = build_inventory(path, cleanup.enter_context(closing(ArchiveCache())))
        reader = _InventoryReader(inventory, base_url, on_progress, choose_site_name)
        return reader.read_all(cleanup.pop_all())


class _InventoryReader:
    def __init__(
        self,
        inventory: Inventory,
        base_url: str | None,
        on_progress: ProgressCallback | None,
        choose_site_name: SiteNamer,
    ) -> None:
        self._inventory = inventory
        self._base_url = base_url
        self._choose_site_name = choose_site_name
        self._on_progress = on_progress or (lambda completed, total: None)
        self._attachment_paths: set[PurePosixPath] = set()
        self._completed_bytes = 0
        self._total_bytes = sum(
            item.file.size for item in inventory.files if item.format is not Format.OTHER
        ) + sum(file.size for entry in inventory.cache_entries for file in entry.values())

    def read_all(self, cleanup: ExitStack) -> Iterator[ReadResult]:
        with cleanup:
            # `wget --mirror --warc-file` saves each page twice, and the WARC has the exact URL.
            archived_keys: set[str] = set()
            has_saved_pages = bool(self._inventory.select_files(Format.PAGE))
            for result in self._read_archived_responses():
                if has_saved_pages and isinstance(result, Capture):
                    archived_keys.add(_compute_mirror_key(result.page.url))
                yield result
            page_counts = Counter[str]()
            for result in self._read_saved_pages(archived_keys):
                if isinstance(result, Capture):
                    page_counts[get_capture_site(result)] += 1
                yield result
            # A skipped file has no URL, so it is listed under the site of the pages beside it.
            site = max(page_counts, key=page_counts.__getitem__, default=None)
            for skipped in self._iter_skipped_files():
                yield replace(skipped, site=site) if site else skipped
            self._on_progress(self._total_bytes, self._total_bytes)

    def _iter_skipped_files(self) -> Iterator[SkippedUrl]:
        yield from self._inventory.unreadable
        for other in self._inventory.select_files(Format.OTHER):
            if other.file.path not in self._attachment_paths:
                yield other.file.skip(other.skip_reason)

    def _read_archived_responses(self) -> Iterator[ReadResult]:
        for arc in self._inventory.select_files(Format.ARC):
            yield from _catch_read_errors(arc.file, self._read_stream(arc.file, read_arc))
        yield from self._read_warc_files()
        files_by_path = {item.file.path: item.file for item in self._inventory.files}
        for har in self._inventory.select_files(Format.HAR):
            yield from _catch_read_errors(har.file, self._read_har_file(har.file, files_by_path))
            self._advance_progress(har.file.size)
        for entry in self._inventory.cache_entries:
            yield from _catch_read_errors(
                next(iter(entry.values())), map(read_cache_entry, [entry])
            )
            self._advance_progress(sum(file.size for file in entry.values()))

    def _read_warc_files(self) -> Iterator[ReadResult]:
        files = [item.file for item in self._inventory.select_files(Format.WARC)]
        reader = WarcReader()
        for file in files:
            with suppress(*READ_ERRORS), file.open() as stream:  # the next pass reports errors
                reader.index_requests(file, stream)
        for file in files:
            yield from _catch_read_errors(file, self._read_stream(file, reader.read_responses))
        if reader.has_pending_revisits:
            self._total_bytes += sum(file.size for file in files)
        for file in files:
            if reader.has_pending_revisits:
                yield from _catch_read_errors(
                    file, self._read_stream(file, reader.resolve_revisits)
                )
        yield from reader.iter_unresolved()

    def _read_stream(
        self, file: InputFile, read_records: Callable[[InputFile, BinaryIO], Iterator[ReadResult]]
    ) -> Iterator[ReadResult]:
        with file.open() as stream:
            position = 0
            for index, result in enumerate(read_records(file, stream)):
                if not index % _RECORDS_PER_PROGRESS_CALL:
                    position = min(max(position, stream.tell()), file.size)
                    self._on_progress(self._completed_bytes + position, self._total_bytes)
                yield result
        self._advance_progress(file.size)

    def _read_har_file(
        self, file: InputFile, files_by_path: dict[PurePosixPath, InputFile]
    ) -> Iterator[ReadResult]:
        def read_attachment(name: str) -> bytes | None:
            if (attachment := files_by_path.get(file.path.parent / name)) is None:
                return None
            self._attachment_paths.add(attachment.path)
            return attachment.read_bytes(READ_LIMIT)

        return read_har(file, read_attachment)

    def _read_saved_pages(self, archived_keys: set[str]) -> Iterator[ReadResult]:
        pages = [
            page
            for page in self._inventory.select_files(Format.PAGE, Format.MHTML)
            if page.file.path not in self._attachment_paths
        ]
        assigned_urls = assign_urls(
            pages,
            self._inventory.root_name,
            self._base_url,
            lambda name, paths: self._choose_site_name(name, self._inventory.source, paths),
        )
        for page, assigned in zip(pages, assigned_urls, strict=True):
            if archived_keys and _compute_mirror_key(assigned.url) in archived_keys:
                yield SkippedUrl(assigned.url, "also in an archive of this import")
            else:
                yield from _catch_read_errors(page.file, map(read_saved_page, [page], [assigned]))
            self._advance_progress(page.file.size)

    def _advance_progress(self, byte_count: int) -> None:
        self._completed_bytes += byte_count
        self._on_progress(self._completed_bytes, self._total_bytes)


def _catch_read_errors(
    file: InputFile, results: Iterable[ReadResult | None]
) -> Iterator[ReadResult]:
    """Yield the lazy `results` of `file`. An error ends only this file, with a `SkippedUrl`."""
    try:
        yield from filter(None, results)
    except READ_ERRORS as error:
        yield file.skip(describe_read_error(error))


def _compute_mirror_key(url: str) -> str:
    """Return `url` without the parts that a mirror's file names do not preserve."""
    return re.sub(r"^\w+://|(/index)?\.html$|/$", "", url)
