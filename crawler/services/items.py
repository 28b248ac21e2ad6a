"""A stored site's standard items, as `pagekin items` writes them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import accumulate, chain, islice
from pathlib import Path

import msgspec

from clustering.errors import PagekinError
from clustering.pages import PageSource
from clustering.schemas.entities import PageItem, merge_entities
from clustering.schemas.extraction import ItemBatch, ItemResult, extract_item_batch
from clustering.schemas.typed_items import LISTING_TYPES
from clustering.wrappers.model import to_spec
from crawler.exports.item_tables import build_item_row, find_types_with_attribute, list_item_columns
from crawler.exports.tables import check_table_output, open_line_writer, open_table, select_format
from crawler.job import SiteResult, iter_site_results
from crawler.store.opening import open_store
from crawler.store.page_source import StoredPageSource
from crawler.store.sites import select_sites
from crawler.system.console import format_count, log_message, show_progress
from crawler.system.workers import start_workers


@dataclass(frozen=True)
class ItemOptions:
    type_names: Sequence[str] = ()  # empty for all types
    merges_entities: bool = False
    row_attribute: str | None = None  # a list attribute whose elements are written one by one
    output_path: Path | None = None  # None for standard output
    output_format: str | None = None  # None for the format that the path's suffix names


def write_items(db: str, site: str | None, options: ItemOptions, dask: str | None = None) -> None:
    """Write the items of `site`, or of every site, as one file."""
    output_format = select_format(options.output_path, options.output_format)
    check_table_output(options.output_path, output_format)
    options = replace(options, type_names=_select_type_names(options))
    counts = Counter[str]()
    with ExitStack() as stack:
        store = stack.enter_context(open_store(db))
        workers = stack.enter_context(start_workers(dask))
        progress = stack.enter_context(show_progress(beside_output=not options.output_path))
        results = list(iter_site_results(store, select_sites(store, site), workers, progress))
        progress.start_step("Extracting items")
        pages = StoredPageSource(store, [r for s in results for r in s.rows], workers, progress)
        site_items = _extract_by_site(results, pages, _list_extracted_types(options))
        lines = (line for items in site_items for line in _iter_lines(items, options, counts))
        _write_lines(lines, options, output_format)
    page_count = sum(len(result.rows) for result in results)
    total = f"{format_count(counts.total(), 'item')} from {format_count(page_count, 'page')}"
    log_message(f"{total}: {format_item_counts(counts.most_common())}" if counts else total)


def _select_type_names(options: ItemOptions) -> Sequence[str]:
    """Return the type names of `options`, or else those that have its `row_attribute`."""
    if not options.row_attribute:
        return options.type_names
    type_names = find_types_with_attribute(options.row_attribute)
    if set(options.type_names) - set(type_names):
        raise PagekinError(f"--rows {options.row_attribute} goes with --type {type_names[0]} only")
    return type_names


def _list_extracted_types(options: ItemOptions) -> list[str]:
    type_names = list(options.type_names)
    if options.merges_entities:
        type_names += [name for name, (_, row) in LISTING_TYPES.items() if row in type_names]
    return type_names


def _iter_lines(
    results: Iterable[ItemResult], options: ItemOptions, counts: Counter[str]
) -> Iterator[bytes]:
    """Yield the JSON of each item or row in a site's `results`, and add the items to `counts`."""
    items = _skip_errors(results)
    for item in _merge_results(items) if options.merges_entities else items:
        if options.type_names and item.type not in options.type_names:
            continue
        counts[item.type] += 1
        if name := options.row_attribute:
            values = msgspec.json.decode(item.json)
            rows = [values | {name: row} for row in values.get(name, ())]
            yield from map(msgspec.json.encode, rows or [values])
        else:
            yield item.json


def _skip_errors(results: Iterable[ItemResult]) -> Iterator[ItemResult]:
    for result in results:
        if result.error:
            log_message(f"Skipped {result.url}: {result.error}")
        elif result.json:
            yield result


def _merge_results(results: Iterable[ItemResult]) -> Iterator[ItemResult]:
    pages = [PageItem(msgspec.json.decode(r.json), r.canonical_url) for r in results]
    for entity in merge_entities(pages):
        yield ItemResult(entity["url"], entity["type"], msgspec.json.encode(entity))


def _write_lines(lines: Iterable[bytes], options: ItemOptions, output_format: str) -> None:
    if output_format == "jsonl":
        with open_line_writer(options.output_path) as write_line:
            for line in lines:
                write_line(line)
        return
    type_names = set(options.type_names)
    with open_table() as table:
        for item in map(msgspec.json.decode, lines):
            type_names.add(item["type"])
            table.add_row(build_item_row(item))
        columns = list_item_columns(type_names, options.merges_entities, options.row_attribute)
        table.write_file(options.output_path, output_format, columns)


def format_item_counts(counts: Iterable[tuple[str, int]]) -> str:
    """Return `counts`, which are pairs of a type name and an item count, as one phrase."""
    return ", ".join(f"{count:,} {type_name}" for type_name, count in counts)


def extract_site_items(
    result: SiteResult, pages: PageSource, type_names: Sequence[str] = ()
) -> Iterator[ItemResult]:
    """Yield a result for each page of `result` that may have an item of `type_names` (or any).

    A clustered page is read with its cluster's mapping, and a lone page is scored by itself.
    """
    return next(_extract_by_site([result], pages, type_names))


def _extract_by_site(
    results: Sequence[SiteResult], pages: PageSource, type_names: Sequence[str]
) -> Iterator[Iterator[ItemResult]]:
    """Yield the item results of each site, which must be consumed in order.

    `pages` has the rows of all `results`, so that many small sites keep every worker busy.
    """
    offsets = accumulate((len(result.rows) for result in results), initial=0)
    site_jobs = [
        _build_jobs(result, pages, offset, type_names)
        for result, offset in zip(results, offsets, strict=False)
    ]
    batches = pages.run(extract_item_batch, chain.from_iterable(site_jobs))
    for jobs in site_jobs:
        yield chain.from_iterable(islice(batches, len(jobs)))


def _build_jobs(
    result: SiteResult, pages: PageSource, offset: int, type_names: Sequence[str]
) -> list[tuple[list[int], ItemBatch]]:
    """Return the jobs for `result`, whose first row is at `offset` in `pages`."""
    mappings = {
        candidate.cluster: to_spec(candidate.item)
        for candidate in result.build_candidates().candidates
        if candidate.item and (not type_names or set(candidate.item.type_names) & set(type_names))
    }
    page_mappings = {
        index: mappings.get(placement.cluster or "")
        for index, placement in enumerate(result.placements, offset)
        if placement.cluster in mappings or (not placement.cluster and placement.kind == "content")
    }
    return [
        (batch, ItemBatch([page_mappings[index] for index in batch], type_names))
        for batch in pages.split_batches(page_mappings)
    ]
