"""Annotate the elements that a wrapper's fields and records match, for a preview."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from clustering.dom.parser import Element
from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor
from clustering.runtime.text import normalize_whitespace
from clustering.wrappers.examples.fields import find_matched_elements
from clustering.wrappers.model import Field, RecordGroup, Wrapper, to_spec
from crawler.report.rendering import format_excerpt

Attributes = defaultdict[Element, dict[str, str]]

_VISIBLE_RECORD_COUNT = 3
_MAX_SEARCHED_ROW_COUNT = 500
# Records with a picture and less text than this are drawn as cards in a grid.
_MAX_CARD_LENGTH = 260


@dataclass
class Highlights:
    attributes: Attributes
    max_match_count: int  # marking all 50,000 rows of a table would only take time
    required: list[Element] = field(default_factory=list)  # the preview must show these
    _labeled_keys: set[str] = field(default_factory=set)

    def add(self, wrapper: Wrapper, root: Element) -> None:
        for wrapper_field in filter(None, (*wrapper.fields, wrapper.next_page)):
            self._add_field(wrapper_field, wrapper_field.name, root)
        for group in wrapper.records:
            self._add_records(group, root)

    def _add_field(self, wrapper_field: Field, key: str, root: Element) -> None:
        for element in find_matched_elements(wrapper_field, root)[: self.max_match_count]:
            attributes = self.attributes[element]
            attributes["data-field"] = f"{attributes.get('data-field', '')}|{key}".lstrip("|")
            is_blank = (
                wrapper_field.type == "rich_text"
                and not len(element)
                and not normalize_whitespace(element.text)
            )
            if key not in self._labeled_keys and not is_blank:
                self._labeled_keys.add(key)
                attributes.setdefault("data-label", wrapper_field.name)
                self.required.append(element)

    def _add_records(self, group: RecordGroup, root: Element) -> None:
        rows = find_matched_elements(group, root)[: self.max_match_count]
        visible_rows = rows[:_VISIBLE_RECORD_COUNT]
        are_cards = len(rows) > 1 and all(map(_is_card, visible_rows))
        for row in rows:
            if row not in visible_rows:  # a column that the first rows lack is not required
                self._labeled_keys |= {f"{group.name}.{column.name}" for column in group.columns}
            self.attributes[row]["data-record"] = group.name
            if are_cards:
                self.attributes[row]["data-card"] = ""
            for column in group.columns:
                self._add_field(column, f"{group.name}.{column.name}", row)
        self.required += visible_rows


def extract_page_values(wrapper: Wrapper, root: Element, url: str) -> dict[str, str]:
    """Return an excerpt of each field of `wrapper`, and of each `group.column`'s first value."""
    fields = (*wrapper.fields, *filter(None, [wrapper.next_page]))
    groups = tuple(
        replace(group, xpath=f"({group.xpath})[position() <= {_MAX_SEARCHED_ROW_COUNT}]")
        for group in wrapper.records
    )
    extractor = Extractor(to_spec(Wrapper(fields=fields, records=groups)))
    page = Document(root, url)
    values = extractor.extract_fields(page)
    for group, rows in extractor.extract_records(page).items():
        for row in reversed(rows):
            values |= {f"{group}.{name}": value for name, value in row.items() if value}
    return {name: format_excerpt(value) for name, value in values.items()}


def _is_card(row: Element) -> bool:
    if row.tag in ("tr", "td", "table") or row.find(".//img") is None:
        return False
    return len(" ".join("".join(row.itertext()).split())) < _MAX_CARD_LENGTH
