"""`classify`: the cluster of each page of a URL, file, directory or archive."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from clustering.errors import PageError, PagekinError
from clustering.pages import Page
from clustering.runtime.urls import get_site_name
from clustering.wrappers import Candidates
from crawler.exports.candidates import read_candidates
from crawler.services.sources import read_source
from crawler.system.batches import iter_batches
from crawler.system.console import log_message, show_progress, strip_control_characters
from crawler.system.workers import Workers, start_workers

# A page with its label: the source if that is a single page, else "".
_LabeledPage = tuple[str, Page]


def classify_sources(
    sources: Sequence[str],
    db: str,
    site: str | None,
    candidates_file: Path | None,
    base_url: str | None,
    *,
    as_json: bool,
) -> int:
    """Print a line for each page of `sources`, and return the number of sources that failed.

    The wrappers are those of `candidates_file`, or else of `site` in the store `db`.
    """
    failure_count = 0
    with start_workers() as workers:
        if candidates_file:
            known = [read_candidates(candidates_file)]
        else:
            known = _load_stored_candidates(db, site, workers)
        files = tuple(candidates.to_json() for candidates in known)
        for source in sources:
            batches = iter_batches((p, len(p[1].body)) for p in _read_pages(source, base_url))
            try:
                for lines in workers.map(_classify_batch, ((b, files, as_json) for b in batches)):
                    print(*lines, sep="\n", end="\n" * bool(lines), flush=True)
            except PagekinError as error:
                if len(sources) == 1:
                    raise
                log_message(f"pagekin: {error}")
                failure_count += 1
    return failure_count


def _load_stored_candidates(db: str, site: str | None, workers: Workers) -> list[Candidates]:
    from crawler.job import iter_site_results
    from crawler.store.opening import open_store
    from crawler.store.sites import filter_main_sites, select_sites

    with open_store(db) as store, show_progress() as progress:
        sites = filter_main_sites(select_sites(store, site))
        return [r.build_candidates() for r in iter_site_results(store, sites, workers, progress)]


def _read_pages(source: str, base_url: str | None) -> Iterator[_LabeledPage]:
    entries = read_source(source, base_url, None)
    first_entries = list(islice(entries, 2))
    label = source if len(first_entries) == 1 else ""
    for entry in chain(first_entries, entries):
        if isinstance(entry, Page):
            yield label, entry
        else:
            log_message(f"Skipped {entry.url}: {entry.reason}")


def _classify_batch(task: tuple[list[_LabeledPage], tuple[bytes, ...], bool]) -> list[str]:
    pages, files, as_json = task
    known, lines = _decode_candidates(files), []
    for label, page in pages:
        try:
            lines.append(_format_line(label or page.url, page, known, as_json))
        except PageError as error:
            if label:
                raise PageError(f"{label}: {error}") from None
            log_message(f"Skipped {page.url}: {error}")
    return lines


@lru_cache(maxsize=1)
def _decode_candidates(files: tuple[bytes, ...]) -> list[Candidates]:
    """Return the candidates in `files`. The cache lets a worker compile their selectors once."""
    return list(map(Candidates.from_json, files))


def _format_line(label: str, page: Page, known: list[Candidates], as_json: bool) -> str:
    site = get_site_name(page.url)
    preferred = [candidates for candidates in known if candidates.site == site] or known
    results = ((candidates, candidates.classify(page)) for candidates in preferred)
    candidates, match = next((pair for pair in results if pair[1]), (preferred[0], None))
    if not as_json:
        cells = (match.cluster, match.name, label) if match else ("unknown", "", label)
        return "\t".join(map(strip_control_characters, cells))
    line = {"source": label, "url": page.url, "cluster": "unknown"}
    if match:
        line |= {"cluster": match.cluster, "name": match.name, "kind": match.kind}
    return json.dumps(line | (candidates.extract(page) or {}), ensure_ascii=False)
