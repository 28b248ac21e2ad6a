"""The output of `extract` as tables: one in all, or one for each cluster and record group."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec

from clustering.runtime.urls import get_site_directory_name
from clustering.wrappers import Candidate, Field
from clustering.wrappers.model import choose_unique_name
from crawler.exports.tables import Table, open_table

_MAX_STEM_LENGTH = 50
_MAX_GROUP_NAME_LENGTH = 30


def assign_file_stems(candidates: Iterable[Candidate]) -> dict[str, str]:
    """Return a file stem by cluster id. The stems also differ on a case-insensitive file system."""
    used_stems = {"pages"}  # the site's pages.csv may be in the same directory
    stems = {}
    for candidate in candidates:
        stem = get_site_directory_name(candidate.name).replace(".", "_").lower()[:_MAX_STEM_LENGTH]
        stems[candidate.cluster] = stem = choose_unique_name([stem], (), used_stems)
        used_stems.add(stem)
    return stems


class _RowBuilder:
    """Converts the values of `fields` to cells. A typed price also has a currency column."""

    def __init__(self, fields: Sequence[Field], is_typed: bool) -> None:
        names = {field.name for field in fields}
        self._url_name = choose_unique_name(["url", "page_url"], (), names)
        self._currency_names = {
            field.name: choose_unique_name([f"{field.name}_currency"], (), names)
            if is_typed and field.type == "price" and not field.many
            else None
            for field in fields
        }
        self.column_names = list(self.build_row("", {}))

    def build_row(self, url: str, values: Mapping[str, Any]) -> dict[str, Any]:
        return {self._url_name: url, **self.build_cells(values)}

    def build_cells(self, values: Mapping[str, Any]) -> dict[str, Any]:
        cells = {}
        for name, currency_name in self._currency_names.items():
            value = values.get(name)
            if currency_name:
                parts = value.values() if isinstance(value, dict) else (value, None)
                cells[name], cells[currency_name] = parts
            else:
                cells[name] = list(map(_format_value, value)) if isinstance(value, list) else value
        return cells


def _format_value(value: Any) -> str:
    parts = value.values() if isinstance(value, dict) else [value]
    return " ".join(str(part) for part in parts if part is not None)


def _list_page_fields(candidate: Candidate) -> list[Field]:
    return [*candidate.fields, *filter(None, [candidate.next_page])]


def _get_page_values(item: Mapping[str, Any]) -> dict[str, Any]:
    return {"next_page": item.get("next_page"), **item["fields"]}


def add_page_rows(
    table: Table, lines: Iterable[bytes], candidates: Sequence[Candidate], is_typed: bool
) -> None:
    """Add a row to `table` for each of the JSON `lines`. A record group is a cell of JSON."""
    builders = {
        c.cluster: (c.name, _RowBuilder(_list_page_fields(c), is_typed)) for c in candidates
    }
    for item in map(msgspec.json.decode, lines):
        cluster_name, builder = builders[item["cluster"]]
        row = {"url": item["url"], "cluster": cluster_name}
        groups = {
            name: msgspec.json.encode(rows).decode() for name, rows in item["records"].items()
        }
        for name, value in (builder.build_cells(_get_page_values(item)) | groups).items():
            row[f"fields.{name}" if name in row else name] = value
        table.add_row(row)


def write_cluster_tables(
    lines: Iterable[bytes],
    candidates: Sequence[Candidate],
    output_directory: Path,
    output_format: str,
    is_typed: bool,
) -> dict[Path, int]:
    """Write the JSON `lines` to `output_directory`, and return each file's row count."""
    outputs: dict[tuple[str, str], tuple[Path, _RowBuilder, Table]] = {}
    stems = assign_file_stems(candidates)
    with ExitStack() as stack:
        for candidate in candidates:
            groups = {group.name: group.columns for group in candidate.records}
            for name, fields in {"": _list_page_fields(candidate), **groups}.items():
                group_stem = get_site_directory_name(name)[:_MAX_GROUP_NAME_LENGTH]
                parts = filter(None, (stems[candidate.cluster], group_stem, output_format))
                if fields:
                    outputs[candidate.cluster, name] = (
                        output_directory / ".".join(parts),
                        _RowBuilder(fields, is_typed),
                        stack.enter_context(open_table()),
                    )
        for item in map(msgspec.json.decode, lines):
            for name, rows in {"": [_get_page_values(item)], **item["records"]}.items():
                if (item["cluster"], name) in outputs:
                    _, builder, table = outputs[item["cluster"], name]
                    for row in rows:
                        table.add_row(builder.build_row(item["url"], row))
        for path, builder, table in outputs.values():
            table.write_file(path, output_format, table.infer_column_types(builder.column_names))
    return {path: table.row_count for path, _, table in outputs.values()}
