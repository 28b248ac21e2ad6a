"""The tables of a site: its items, each cluster's fields and records, and its changes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import msgspec

from clustering.schemas.fields import is_named_after
from clustering.values.types import FieldType
from clustering.wrappers import Candidate, Field, RecordGroup
from clustering.wrappers.model import choose_unique_name
from crawler.exports.item_tables import build_item_row, list_item_columns
from crawler.exports.tables import ColumnTypes, Row
from crawler.job import SiteResult
from crawler.report.item_summary import ITEM_DISPLAYS
from crawler.report.rendering import format_timestamp
from crawler.report.sample_tables import order_columns
from crawler.services.changes import ChangeOptions, compare_site, iter_change_rows
from crawler.services.extract import ExtractOptions, extract_items
from crawler.services.items import extract_site_items
from crawler.services.snapshots import SiteHistory
from crawler.store.history import Run, list_runs
from crawler.system.console import Progress
from crawler.system.workers import Workers

# The lists of an item that have a table of their own, besides those in `ITEM_DISPLAYS`.
_ROW_ATTRIBUTES = {"product": "variants"}
_HIDDEN_ITEM_COLUMNS = ("url", "type", "site")


@dataclass(frozen=True)
class PageRows:
    """The rows that one page gives, as JSON Lines has them, or the `error` that prevented it."""

    url: str
    documents: Sequence[Row] = ()
    error: str = ""


@dataclass(frozen=True)
class TableSource:
    key: str
    section: str
    title: str
    columns: Mapping[str, FieldType]  # as displayed
    read_pages: Callable[[Workers, Progress], Iterator[PageRows]]
    flatten_row: Callable[[Row], Row] = dict
    file_columns: ColumnTypes | None = None  # None if a file's columns are inferred from the rows
    # Takes a column and a page's cluster, and returns the field that corrects the column, or "".
    find_field: Callable[[str, Candidate], str] | None = None
    note: str = ""
    version: object = None  # what the rows depend on, besides the pages and the decisions
    hides_empty_columns: bool = False


def list_table_sources(result: SiteResult) -> dict[str, TableSource]:
    """Return the tables of `result` by key, those of standard items first."""
    candidates = result.build_candidates().candidates
    sources = []
    for type_name in dict.fromkeys(c.item.type for c in candidates if c.item):
        attributes = {
            attribute.name
            for candidate in candidates
            if candidate.item and candidate.item.type == type_name
            for attribute in candidate.item.attributes
        }
        main, other = ITEM_DISPLAYS[type_name].row_attribute, _ROW_ATTRIBUTES.get(type_name)
        names = [*([main] if main in attributes else []), "", *({other} & attributes)]
        sources += [_build_item_source(result, type_name, name or "") for name in names]
    for candidate in candidates:
        groups: list[RecordGroup | None] = [None] if candidate.fields or candidate.next_page else []
        sources += [
            _build_field_source(result, candidate, g) for g in (*groups, *candidate.records)
        ]
    if len(runs := list_runs(result.store, result.site.id)) > 1:
        sources.append(_build_change_source(result, runs[-2], runs[-1]))
    return {source.key: source for source in sources}


def _build_change_source(result: SiteResult, baseline: Run, latest: Run) -> TableSource:
    def read_pages(workers: Workers, progress: Progress) -> Iterator[PageRows]:
        changes = compare_site(SiteHistory(result, workers, progress), ChangeOptions())
        return (PageRows(row["url"], [row]) for row in iter_change_rows(changes, is_table=True))

    names = ("change", "type", "field", "old", "new")
    return TableSource(
        "changes",
        "History",
        "Changes",
        dict.fromkeys(names, "text"),
        read_pages,
        file_columns=dict.fromkeys(("url", *names), str),
        note=f"Since the {baseline.kind} of {format_timestamp(baseline.started_at)}."
        " View counts and other volatile values are left out.",
        version=latest,
    )


def _build_item_source(result: SiteResult, type_name: str, row_attribute: str) -> TableSource:
    def read_pages(workers: Workers, progress: Progress) -> Iterator[PageRows]:
        pages = result.open_pages(workers, progress)
        for page in extract_site_items(result, pages, [type_name]):
            items = [msgspec.json.decode(page.json)] if page.json else []
            if items and row_attribute:
                rows = items[0].get(row_attribute, ())
                items = [items[0] | {row_attribute: row} for row in rows]
            yield PageRows(page.url, items, page.error)

    display = ITEM_DISPLAYS[type_name]
    file_columns = list_item_columns([type_name], row_attribute=row_attribute or None)
    prefix = row_attribute and f"{row_attribute}."
    leading = [prefix + name for name in display.columns]
    names = [
        *(name for name in map(_get_column_name, leading) if name in file_columns),
        *(name for name in file_columns if name.startswith(prefix)),
        *file_columns,
    ]
    return TableSource(
        ":".join(filter(None, ("items", type_name, row_attribute))),
        "Items",
        f"{type_name} › {row_attribute}" if row_attribute else f"{type_name} items",
        {n: _get_field_type(n, file_columns[n]) for n in names if n not in _HIDDEN_ITEM_COLUMNS},
        read_pages,
        build_item_row,
        file_columns,
        _find_attribute_field,
        hides_empty_columns=True,
    )


def _get_column_name(dotted_name: str) -> str:
    """Return the column of an attribute. A table has the names of authors as one list."""
    return dotted_name.replace("authors.name", "authors")


def _get_field_type(name: str, column_type: Any) -> FieldType:
    if column_type in (Decimal, int, float):
        return "number"
    return "date" if "date" in name.lower() else "text"


def _find_attribute_field(column: str, candidate: Candidate) -> str:
    """Return the field of `candidate` whose examples correct the attribute `column`, or ""."""
    attributes = {a.name: a for a in candidate.item.attributes} if candidate.item else {}
    top_level = attributes.get(column.partition(".")[0])
    if top_level and top_level.type in ("rows", "posts"):
        return ""
    names = (part.name for part in candidate.fields if is_named_after(part, column))
    return next(names, column.replace(".", "_"))


def _build_field_source(
    result: SiteResult, candidate: Candidate, group: RecordGroup | None
) -> TableSource:
    fields: Sequence[Field] = (
        group.columns if group else [*candidate.fields, *filter(None, [candidate.next_page])]
    )
    url_name = choose_unique_name(["url", "page_url"], (), {part.name for part in fields})

    def read_pages(workers: Workers, progress: Progress) -> Iterator[PageRows]:
        pages = result.open_pages(workers, progress)
        for page in extract_items(result, pages, [candidate], ExtractOptions()):
            if page.error:
                yield PageRows(page.url, error=page.error)
                continue
            item = msgspec.json.decode(page.line)
            rows = item["records"][group.name] if group else [item | item["fields"]]
            documents = [{url_name: page.url} | {f.name: r[f.name] for f in fields} for r in rows]
            yield PageRows(page.url, documents)

    def find_field(column: str, _: Candidate) -> str:
        if group:
            return "" if group.json_path else f"{group.name}.{column}"
        return column if any(part.name == column for part in candidate.fields) else ""

    return TableSource(
        ":".join(["cluster", candidate.cluster, *([group.name] if group else [])]),
        "Fields and records",
        f"{candidate.name} › {group.name}" if group else f"{candidate.name} fields",
        {part.name: part.type for part in order_columns(fields)},
        read_pages,
        find_field=find_field,
    )
