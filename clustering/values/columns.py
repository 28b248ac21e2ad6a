"""Convert extracted items to typed values, with one format for each column."""

from collections.abc import Iterator, Mapping
from typing import Any

from clustering.runtime.extractor import Spec
from clustering.runtime.value_format import ValueFormat
from clustering.values.formats import MAX_VALUE_LENGTH, FormatEvidence
from clustering.values.parser import parse_value

_ColumnKey = tuple[str, str, str]  # the cluster, the record group or "", and the field name
_PARSED_TYPES = frozenset(("number", "price", "date"))


def _is_machine_readable(field: Spec) -> bool:
    last_step = field["xpath"].rpartition("/")[2]
    return bool(field.get("json_path")) or last_step.startswith(("@content", "@value", "@data-"))


class ItemConverter:
    """Converts the items of `wrappers`, by cluster id. Add every item before converting any."""

    def __init__(self, wrappers: Mapping[str, Spec]) -> None:
        self._wrappers = wrappers
        self._evidence: dict[_ColumnKey, FormatEvidence] = {}
        self._formats: dict[tuple[_ColumnKey, str], ValueFormat] = {}

    def _iter_cells(self, item: Spec) -> Iterator[tuple[_ColumnKey, Spec, dict[str, Any]]]:
        """Yield the column key, the field and the row of each value that has a parsed type."""
        wrapper = self._wrappers[item["cluster"]]
        tables = [("", wrapper["fields"], [item["fields"]])]
        tables += [
            (g["name"], g["columns"], item["records"][g["name"]]) for g in wrapper["records"]
        ]
        for group_name, fields, rows in tables:
            for field in fields:
                if field["type"] in _PARSED_TYPES:
                    key = (item["cluster"], group_name, field["name"])
                    yield from ((key, field, row) for row in rows if row[field["name"]])

    def add_item(self, item: Spec) -> None:
        """Record what the values of `item` imply about the formats of their columns."""
        for key, field, row in self._iter_cells(item):
            if key not in self._evidence:
                self._evidence[key] = FormatEvidence(_is_machine_readable(field))
            evidence, value = self._evidence[key], row[field["name"]]
            add_text = evidence.add_date if field["type"] == "date" else evidence.add_number
            for text in value if isinstance(value, list) else [value]:
                add_text(text[:MAX_VALUE_LENGTH])

    def convert_item(self, item: Spec, language: str) -> None:
        """Replace the values of `item`, which is from a page in `language`, with typed values."""
        for key, field, row in self._iter_cells(item):
            if (key, language) not in self._formats:
                value_format = self._evidence[key].build_format(language, item["url"])
                self._formats[key, language] = value_format
            name = field["name"]
            row[name] = parse_value(row[name], field["type"], self._formats[key, language])
