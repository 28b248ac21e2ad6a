"""Import files and directories into the store."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from clustering.errors import PagekinError
from crawler.importers import read_captures
from crawler.importers.directory_sites import DirectorySites
from crawler.ingest.writer import ImportSummary, import_captures
from crawler.items import Capture, SkippedUrl
from crawler.store.database import Database
from crawler.store.sites import SettingChanges
from crawler.system.console import Progress, format_count
from crawler.system.workers import Workers


def import_paths(
    store: Database,
    paths: Sequence[Path],
    base_url: str | None,
    workers: Workers,
    progress: Progress,
    changes: SettingChanges,
    *,
    accept_identical: bool = False,
) -> ImportSummary:
    """Import `paths` as one run. If one is missing or none has a page, raise and store nothing."""
    record_count = 0

    def report_progress(completed: int, total: int) -> None:
        progress.update(completed, total, format_count(record_count, "record"))

    sites = DirectorySites(store)
    readers = [read_captures(path, base_url, report_progress, sites.choose_name) for path in paths]

    def iter_records() -> Iterator[Capture | SkippedUrl]:
        nonlocal record_count
        for path, reader in zip(paths, readers, strict=True):
            progress.start_step(f"Importing {path.name}")
            for record in reader:
                record_count += 1
                yield record

    records = iter_records()
    summary = import_captures(store, records, workers, changes, accept_identical=accept_identical)
    if not summary.pages:
        source = paths[0] if len(paths) == 1 else f"any of the {len(paths)} paths"
        reasons = f" ({summary.format_skip_reasons()})" if summary.skipped else ""
        raise PagekinError(f"no readable page in {source}{reasons}")
    sites.save_sources(summary.pages)
    return summary
