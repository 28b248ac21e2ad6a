"""`report`: write each site's outputs, its report, `pages.csv` and `candidates.json`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from clustering.redaction import Redactor
from clustering.runtime.urls import get_site_directory_name
from crawler.exports.candidates import redact_candidates, write_candidates
from crawler.failures import SiteFailure, raise_failures
from crawler.job import SiteResult, iter_site_results, map_sites
from crawler.job.secrets import build_redactor
from crawler.report import IndexEntry, build_index_entry, write_index, write_report
from crawler.services.summary import SiteSummary, print_summaries, summarize_site
from crawler.store.database import Database
from crawler.store.opening import open_store
from crawler.store.sites import Site, filter_main_sites, list_sites, select_sites
from crawler.system.console import Progress, show_progress
from crawler.system.files import open_atomic
from crawler.system.spreadsheet import open_csv_writer
from crawler.system.workers import Workers, start_workers

_REPORT_NAME = "report.html"
_INDEX_NAME = "index.html"
_PAGE_COLUMNS = ("url", "cluster", "name", "kind", "title", "reason", "nearest")
_CAPTURE_COLUMNS = ("captured_at", "record_id", "bytes")


@dataclass(frozen=True)
class Outputs:
    sites: list[SiteSummary | SiteFailure]
    report_path: Path  # the one to open: the index, if several sites were written

    def print_results(self) -> None:
        """Print the results, and then fail if any site did."""
        print_summaries(self.sites)
        print(f"\nReport: {self.report_path}")
        raise_failures(self.sites)


@dataclass(frozen=True)
class _RenderedSite:
    summary: SiteSummary
    entry: IndexEntry
    files: dict[str, str]


def report_sites(db: str, site: str | None, directory: Path, dask: str | None) -> Outputs:
    """Write the outputs of `site`, or of every site in the store `db`, into `directory`."""
    with open_store(db) as store, start_workers(dask) as workers, show_progress() as progress:
        sites = filter_main_sites(select_sites(store, site))
        return write_outputs(store, sites, directory, workers, progress)


def write_outputs(
    store: Database,
    sites: Sequence[Site],
    directory: Path,
    workers: Workers,
    progress: Progress,
    failures: Sequence[SiteFailure] = (),
) -> Outputs:
    """Write a subdirectory of `directory` for each of `sites`, and an index if there are several.

    The index also lists `failures`, and the store's other sites that have a report there.
    """
    directory.mkdir(parents=True, exist_ok=True)
    summaries: list[SiteSummary | SiteFailure] = []
    names = {site.name for site in sites} | {failure.site for failure in failures}
    entries = list(_iter_earlier_entries(store, directory, names))
    render_site = partial(_render_site, has_index=len(names) + len(entries) > 1)
    for rendered in map_sites(store, sites, render_site, workers, progress):
        if isinstance(rendered, SiteFailure):
            summaries.append(rendered)
            continue
        for name, text in rendered.files.items():
            with open_atomic(
                directory / get_site_directory_name(rendered.summary.site) / name
            ) as stream:
                stream.write(text)
        summaries.append(rendered.summary)
        entries.append(rendered.entry)
    summaries += failures
    entries += [
        IndexEntry.from_failure(f.site, f.reason) for f in summaries if isinstance(f, SiteFailure)
    ]
    if len(entries) > 1:
        write_index(entries, directory / _INDEX_NAME)
    return Outputs(
        summaries,
        directory / _INDEX_NAME
        if len(summaries) > 1
        else directory / get_site_directory_name(summaries[0].site) / _REPORT_NAME,
    )


def _write_page_table(result: SiteResult, path: Path, redactor: Redactor) -> None:
    """Write a row for every page to `path`, ordered by cluster and then by URL."""
    clusters = result.analysis.clusters
    with open_csv_writer(path, _PAGE_COLUMNS + _CAPTURE_COLUMNS) as add_row:
        for cluster_id, name in [*((c.id, c.name) for c in clusters), (None, "")]:
            for index in sorted(
                result.get_page_indices(cluster_id), key=lambda i: result.rows[i].url
            ):
                row, placement = result.rows[index], result.placements[index]
                page = redactor.redact_data(
                    (row.url, cluster_id, name, placement.kind, row.title, placement.reason)
                )
                add_row((*page, placement.nearest, row.captured_at, row.record_id, row.size))


def _render_site(
    result: SiteResult, workers: Workers, progress: Progress, *, has_index: bool
) -> _RenderedSite:
    """Return the site's files as text, as a worker on another machine cannot write them."""
    progress.start_step("Writing the report")
    with TemporaryDirectory(prefix="pagekin-") as name:
        directory = Path(name)
        redactor = build_redactor(result)
        _write_page_table(result, directory / "pages.csv", redactor)
        candidates = redact_candidates(result.build_candidates(), redactor)
        write_candidates(candidates, directory / "candidates.json")
        write_report(result, directory / _REPORT_NAME, workers, progress, has_index=has_index)
        files = {path.name: path.read_bytes().decode() for path in directory.iterdir()}
    return _RenderedSite(summarize_site(result), build_index_entry(result), files)


def _iter_earlier_entries(
    store: Database, directory: Path, written_names: set[str]
) -> Iterator[IndexEntry]:
    others = [
        site for site in list_sites(store) if site.page_count and site.name not in written_names
    ]
    reported = [
        site
        for site in others
        if (directory / get_site_directory_name(site.name) / _REPORT_NAME).exists()
    ]
    return map(build_index_entry, iter_site_results(store, reported))
