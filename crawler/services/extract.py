"""`extract`: the fields and records of every stored page, as JSON Lines, CSV or Parquet."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

import msgspec

from clustering.pages import PageSource
from clustering.runtime.urls import get_site_directory_name
from clustering.values.columns import ItemConverter
from clustering.wrappers import Candidate
from clustering.wrappers.edits import index_parts
from clustering.wrappers.extraction import ExtractedPage, ExtractionBatch, extract_batch
from clustering.wrappers.model import to_spec
from crawler.exports.field_tables import add_page_rows, write_cluster_tables
from crawler.exports.tables import check_table_output, is_table_path, open_line_writer, open_table
from crawler.job import SiteResult, iter_site_results
from crawler.services.selection import FieldSelection
from crawler.store.opening import open_store
from crawler.store.reading import PageRow
from crawler.store.sites import select_sites
from crawler.system.console import format_count, log_message, show_progress
from crawler.system.files import check_output_path
from crawler.system.workers import start_workers

# Takes a site's name, its items as JSON, and their candidates.
_SiteWriter = Callable[[str, Iterable[bytes], Sequence[Candidate]], object]


@dataclass(frozen=True)
class ExtractOptions:
    output_format: str = "jsonl"
    output_path: Path | None = None  # a file, or a directory of tables; None for stdout
    canonical: bool = False
    typed: bool = False
    markdown: bool = False


def extract_sites(
    db: str, site: str | None, selection: FieldSelection, options: ExtractOptions, dask: str | None
) -> None:
    """Write the items of `site`, or of every site, and report the pages that gave no row."""
    path, output_format = options.output_path, options.output_format
    if path and output_format != "jsonl" and not is_table_path(path):
        check_output_path(path, is_directory=True)
    else:
        check_table_output(path, output_format)
    with ExitStack() as stack:
        store = stack.enter_context(open_store(db))
        workers = stack.enter_context(start_workers(dask))
        progress = stack.enter_context(show_progress(beside_output=not path))
        sites = select_sites(store, site)
        results = list(iter_site_results(store, sites, workers, progress))
        selected = [selection.select_candidates(result, len(sites) == 1) for result in results]
        selection.validate_names()
        write_site = stack.enter_context(_open_site_writer(options))
        progress.start_step("Extracting")
        for result, candidates in zip(results, selected, strict=True):
            counts: Counter[str] = Counter()
            items = extract_items(result, result.open_pages(workers, progress), candidates, options)
            write_site(result.site.name, _iter_lines(items, counts), candidates)
            for message in _describe_omissions(result, candidates, counts):
                log_message(message)
    if not any(selected):
        log_message(
            "Nothing to extract: no template has enough pages. Try `pagekin cluster --min-size 2`."
        )


@contextmanager
def _open_site_writer(options: ExtractOptions) -> Iterator[_SiteWriter]:
    """Yield a function that writes one site's items to the output of `options`."""
    path, output_format = options.output_path, options.output_format

    def write_directory(name: str, lines: Iterable[bytes], candidates: Sequence[Candidate]) -> None:
        directory = Path(path or "", get_site_directory_name(name))
        counts = write_cluster_tables(lines, candidates, directory, output_format, options.typed)
        for file, row_count in counts.items():
            log_message(f"{file}: {format_count(row_count, 'row')}")

    if output_format == "jsonl":
        with open_line_writer(path) as write_line:
            yield lambda _, lines, __: deque(map(write_line, lines), maxlen=0)
    elif path and is_table_path(path):
        with open_table() as table:
            yield lambda _, lines, selected: add_page_rows(table, lines, selected, options.typed)
            table.write_file(path, output_format, table.infer_column_types(["url", "cluster"]))
            log_message(f"{path}: {format_count(table.row_count, 'row')}")
    else:
        yield write_directory


def extract_items(
    result: SiteResult, pages: PageSource, candidates: Sequence[Candidate], options: ExtractOptions
) -> Iterable[ExtractedPage]:
    """Return the item, or the error, of each page of `candidates`, lazily."""
    specs = {
        c.cluster: to_spec({"fields": c.fields, "records": c.records, "next_page": c.next_page})
        for c in candidates
    }
    jobs = []
    for indices in pages.split_batches(chain.from_iterable(map(result.get_page_indices, specs))):
        cluster_ids = [result.placements[index].cluster or "" for index in indices]
        extra_keys = [_get_provenance(result.rows[index]) for index in indices]
        wrappers = {cluster_id: specs[cluster_id] for cluster_id in set(cluster_ids)}
        jobs.append((indices, ExtractionBatch(wrappers, cluster_ids, extra_keys, options.markdown)))
    items: Iterable[ExtractedPage] = chain.from_iterable(pages.run(extract_batch, jobs))
    if options.typed:
        items = _convert_values(items, ItemConverter(specs))
    return _deduplicate_by_canonical_url(items) if options.canonical else items


def _get_provenance(row: PageRow) -> dict[str, str]:
    return {"captured_at": row.captured_at, "record_id": row.record_id} if row.record_id else {}


def _convert_values(
    results: Iterable[ExtractedPage], converter: ItemConverter
) -> Iterator[ExtractedPage]:
    """Yield `results` with typed values. They are spooled, because a whole column sets a format."""
    spooled = []
    with TemporaryFile() as spool:
        for result in results:
            if result.error:
                yield result
                continue
            converter.add_item(msgspec.json.decode(result.line))
            spool.write(result.line + b"\n")
            spooled.append(replace(result, line=b""))
        spool.seek(0)
        for result, line in zip(spooled, spool, strict=True):
            item = msgspec.json.decode(line)
            converter.convert_item(item, result.language)
            yield replace(result, line=msgspec.json.encode(item))


def _deduplicate_by_canonical_url(items: Iterable[ExtractedPage]) -> Iterator[ExtractedPage]:
    """Yield one of `items` for each canonical URL: the page at it, or else the shortest URL."""
    best: dict[str, tuple[tuple[bool, int, str], int]] = {}
    with TemporaryFile() as spool:
        for item in items:
            rank = (item.url != item.canonical_url, len(item.url), item.url)
            if item.error:
                yield item
            elif item.canonical_url not in best or rank < best[item.canonical_url][0]:
                best[item.canonical_url] = rank, spool.tell()
                spool.write(item.line + b"\n")
        for canonical_url, ((_, _, url), offset) in best.items():
            spool.seek(offset)
            yield ExtractedPage(url, canonical_url, spool.readline()[:-1])


def _iter_lines(items: Iterable[ExtractedPage], counts: Counter[str]) -> Iterator[bytes]:
    """Yield the JSON of `items`, and count the rows and the errors in `counts`."""
    for item in items:
        counts["errors" if item.error else "rows"] += 1
        if item.error:
            log_message(f"Skipped {item.url}: {item.error}")
        else:
            yield item.line


def _describe_omissions(
    result: SiteResult, candidates: Sequence[Candidate], counts: Counter[str]
) -> Iterator[str]:
    """Yield a message on the site's pages that gave no row, and one on its missing fields."""
    selected_ids = {candidate.cluster for candidate in candidates}
    reasons: Counter[str] = Counter()
    for placement in result.placements:
        if placement.kind != "content":
            reasons[f"with no data ({placement.kind})"] += 1
        elif placement.cluster is None:
            reasons["in no cluster (`pagekin explain` says why)"] += 1
        elif placement.cluster not in selected_ids:
            reasons["left out by --cluster or --fields"] += 1
    reasons["unreadable"] = counts["errors"]
    omitted_count = len(result.rows) - counts["rows"]
    reasons["with another page's canonical URL"] = omitted_count - reasons.total()
    if omitted_count:
        details = ", ".join(f"{count:,} {reason}" for reason, count in (+reasons).most_common())
        total = format_count(len(result.rows), "page")
        yield f"{result.site.name}: {omitted_count:,} of {total} gave no row: {details}."
    for candidate in candidates:
        parts = index_parts(candidate.fields, candidate.records)
        if names := [name for name, part in parts.items() if part.missing]:
            yield f"{candidate.name}: no page has {', '.join(names)} now, so the values are empty."
