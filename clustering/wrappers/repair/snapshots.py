"""Record a field's values and context on sample pages, as the evidence for a later repair."""

import dataclasses
import re
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from statistics import fmean
from typing import Any, Literal
from zlib import crc32

from lxml import etree

from clustering.dom.parser import Element
from clustering.runtime.document import Document
from clustering.runtime.extractor import build_field_extractor, select_matches
from clustering.runtime.text import INVISIBLE_TAGS
from clustering.wrappers.model import Field, RecordGroup, Wrapper, to_spec

# Where the selector from an example goes among those that its field has already.
Priority = Literal["first", "last", "only"]

# A column is identified by its first rows; more rows only cost time.
_MAX_ROW_COUNT = 8
# A longer value is stored as its two ends and its length.
_MAX_VALUE_LENGTH = 120
_MAX_CONTEXT_LENGTH = 40
_MAX_PATH_LENGTH = 12
# The text before a value is its label if this fraction of the pages have the same one.
_MIN_LABEL_FRACTION = 0.8
_STRUCK_TAGS = ("del", "s", "strike")
_NAMING_ATTRIBUTES = ("class", "id", "itemprop", "property", "name")
_TRAILING_ATTRIBUTE = re.compile(r"/@[\w:-]+$")
_VALUE_SEPARATOR = " | "


@dataclass(frozen=True)
class Observation:
    """A field's value on one page, and the texts before and after it."""

    value: str
    text_before: str = ""
    text_after: str = ""
    is_struck: bool = False  # a struck-out price is not the price, although it was before


@dataclass(frozen=True)
class FieldSnapshot:
    """A field with its last working selector, and what that selected on sample pages."""

    field: Field
    observations: dict[str, Observation | None]  # by URL
    markup: str = ""  # the tags and names of the value's element and its parent
    tag_path: str = ""  # the tags of that element's nearest ancestors, and its own

    @cached_property
    def present(self) -> dict[str, Observation]:
        """The observations of the pages that have a value."""
        return {url: seen for url, seen in self.observations.items() if seen}

    @cached_property
    def values(self) -> dict[str, tuple[str, bool]]:
        """The value of each page that has one, and whether it is struck out."""
        return {url: (seen.value, seen.is_struck) for url, seen in self.present.items()}

    @cached_property
    def distinct_values(self) -> frozenset[str]:
        return frozenset(seen.value for seen in self.present.values())

    @cached_property
    def mean_length(self) -> float:
        """The mean length of the values before they were abbreviated; at least 1."""
        lengths = [
            len(value) if len(value) <= _MAX_VALUE_LENGTH else int(value.rpartition("…")[2])
            for value in self.distinct_values
        ]
        return fmean(lengths or [1])

    @property
    def tag(self) -> str:
        return self.tag_path.rpartition(" ")[2]

    @cached_property
    def label(self) -> str:
        """The constant text before the value, or "" if that text varies."""
        texts = [seen.text_before for seen in self.present.values()]
        return self.field.prefix or _find_constant_text(texts)

    @cached_property
    def trailer(self) -> str:
        """The constant text after the value, or "" if that text varies."""
        return _find_constant_text([seen.text_after for seen in self.present.values()])


@dataclass(frozen=True)
class GroupSnapshot:
    """A record group's last working row selector, and a snapshot of each column."""

    group: RecordGroup
    columns: tuple[FieldSnapshot, ...]


@dataclass(frozen=True)
class WrapperSnapshot:
    """The snapshots of a cluster's induced fields and record groups, in published order."""

    fields: tuple[FieldSnapshot, ...] = ()
    groups: tuple[GroupSnapshot, ...] = ()
    next_page: Field | None = None
    # By URL, the hash of every text that a sample page had, published or not.
    page_texts: dict[str, bytes] = dataclasses.field(default_factory=dict)

    @classmethod
    def from_wrapper(cls, wrapper: Wrapper) -> "WrapperSnapshot":
        """Return the snapshot of a stored `wrapper` that has none, from its example rows."""
        fields = []
        for part in wrapper.fields:
            values = {row["url"]: row["fields"].get(part.name) for row in wrapper.example_rows}
            observations: dict[str, Observation | None] = {
                url: Observation(value)
                for url, value in values.items()
                if isinstance(value, str) and value == abbreviate_value(value)
            }
            fields.append(FieldSnapshot(part, observations))
        groups = (
            GroupSnapshot(g, tuple(FieldSnapshot(column, {}) for column in g.columns))
            for g in wrapper.records
        )
        return cls(tuple(fields), tuple(groups), wrapper.next_page)

    def remove_parts(self, names: Collection[str]) -> "WrapperSnapshot":
        """Return the snapshot without the fields and record groups in `names`."""
        return replace(
            self,
            fields=tuple(old for old in self.fields if old.field.name not in names),
            groups=tuple(old for old in self.groups if old.group.name not in names),
        )

    def list_urls(self) -> list[str]:
        """Return the observed URLs on which some field or column had a value."""
        columns = (column for group in self.groups for column in group.columns)
        return list(dict.fromkeys(url for part in (*self.fields, *columns) for url in part.present))


class PageSample:
    """Sample pages on which fields are evaluated, or with `group`, columns of that group."""

    def __init__(self, documents: Sequence[Document], group: RecordGroup | None = None) -> None:
        self.documents, self.group = documents, group
        self.rows_xpath = group.xpath if group else None
        spec = to_spec(replace(group, columns=())) if group else None
        self._rows = [select_matches(spec, page) if spec else [None] for page in documents]

    def read_values(self, part: Field, max_row_count: int | None = None) -> dict[str, list[str]]:
        """Return the non-empty values of `part` by URL; a list value counts as its items."""
        extract = build_field_extractor(to_spec(part), is_column=self.group is not None)
        values: dict[str, list[str]] = {}
        for page, rows in zip(self.documents, self._rows, strict=True):
            cells = filter(None, (extract(page, row) for row in rows[:max_row_count]))
            values[page.url] = [
                value for cell in cells for value in (cell if isinstance(cell, list) else [cell])
            ]
        return values

    def take_snapshot(self, part: Field) -> FieldSnapshot:
        """Return the values and context of `part` on every page of the sample."""
        values = self.read_values(part, _MAX_ROW_COUNT)
        observations: dict[str, Observation | None] = dict.fromkeys(values)
        markups: Counter[tuple[str, str]] = Counter()
        for page, rows in zip(self.documents, self._rows, strict=True):
            if not values[page.url]:
                continue
            value = abbreviate_value(_VALUE_SEPARATOR.join(values[page.url]))
            matches = _find_matches(part, page, rows[:_MAX_ROW_COUNT])
            observations[page.url] = _observe_matches(value, matches)
            match = matches[0] if matches else None
            markups[_describe_markup(match), _get_tag_path(match)] += 1
        return FieldSnapshot(
            part, observations, *max(markups, key=markups.__getitem__, default=("", ""))
        )


def abbreviate_value(value: str) -> str:
    """Return `value` on one line and in bounded length, so that equal values stay equal.

    >>> abbreviate_value("a\\n b"), abbreviate_value("x" * 500)[-8:]
    ('a b', 'xxxx…500')
    """
    value = " ".join(value.split())
    if len(value) <= _MAX_VALUE_LENGTH:
        return value
    end_length = _MAX_VALUE_LENGTH // 2
    return f"{value[:end_length]}…{value[-end_length:]}…{len(value)}"


def hash_page_texts(page: Document) -> bytes:
    """Return the packed hashes of the text nodes of `page`."""
    hashes = {_hash_text(text) for text in page.root.itertext() if not text.isspace()}
    return array("I", sorted(hashes)).tobytes()


def has_page_text(page_texts: bytes, text: str) -> bool:
    """Return whether `text` is a text node of the page that `hash_page_texts` hashed."""
    return _hash_text(text) in array("I", page_texts)


def _hash_text(text: str | bytes) -> int:
    return crc32(" ".join(str(text).split()).encode(errors="replace"))


def abbreviate_context(text: str) -> str:
    """Return the start of `text`, a text next to a value, on one line."""
    return " ".join(text.split())[:_MAX_CONTEXT_LENGTH]


def get_first_value(observation: Observation) -> str:
    """Return the first item of an observed list or column, or else the observed value."""
    return observation.value.partition(_VALUE_SEPARATOR)[0]


def limit_observations(snapshot: FieldSnapshot, max_count: int) -> FieldSnapshot:
    """Return `snapshot` with at most `max_count` pages with a value and as many without."""
    absent: Mapping[str, None] = {u: None for u, seen in snapshot.observations.items() if not seen}
    kept = (*islice(snapshot.present.items(), max_count), *islice(absent.items(), max_count))
    return replace(snapshot, observations=dict(kept))


def _find_constant_text(texts: Sequence[str]) -> str:
    text, count = max(Counter(texts).items(), key=lambda item: item[1], default=("", 0))
    return text if count >= _MIN_LABEL_FRACTION * len(texts) else ""


def _find_matches(part: Field, page: Document, rows: Sequence[Any]) -> list[Any]:
    """Return the elements or text nodes of the first value of `part`; none for JSON."""
    for source in (part, *part.fallbacks):
        xpath = _TRAILING_ATTRIBUTE.sub("", source.xpath)
        for row in () if source.json_path else rows:
            result = page.select(xpath) if row is None else []
            if row is not None or (result and isinstance(result[0], str)):
                # Only lxml's own evaluation links a text to its element.
                with suppress(etree.XPathError):
                    result = (page.root if row is None else row).xpath(xpath)
            matches = [
                match
                for match in (result if isinstance(result, list) else ())
                if etree.iselement(match) or (hasattr(match, "getparent") and match.strip())
            ]
            if matches:
                return matches if part.many or part.type == "rich_text" else matches[:1]
    return []


def _get_element(match: Any) -> Element:
    element: Element = match if etree.iselement(match) else match.getparent()
    parent = element.getparent() if getattr(match, "is_tail", False) else None
    return element if parent is None else parent


def _observe_matches(value: str, matches: Sequence[Any]) -> Observation:
    if not matches:
        return Observation(value)
    first, last, element = matches[0], matches[-1], _get_element(matches[0])
    is_struck = any(node.tag in _STRUCK_TAGS for node in (element, *element.iterancestors()))
    if getattr(first, "is_tail", False):
        before = _iter_texts_inside(first.getparent(), is_reversed=True)
    else:
        before = _iter_texts_before(element)
    if getattr(last, "is_tail", False):
        after: Iterable[str | None] = islice(_iter_texts_after(last.getparent()), 1, None)
    else:
        after = _iter_texts_after(_get_element(last))
    return Observation(value, _find_text(before), _find_text(after), is_struck)


def _find_text(texts: Iterable[str | None]) -> str:
    return abbreviate_context(next((t for t in texts if t and any(map(str.isalnum, t))), ""))


def _iter_texts_before(element: Element) -> Iterator[str | None]:
    while (parent := element.getparent()) is not None:
        for sibling in element.itersiblings(preceding=True):
            yield sibling.tail
            yield from _iter_texts_inside(sibling, is_reversed=True)
        yield parent.text
        element = parent


def _iter_texts_after(element: Element) -> Iterator[str | None]:
    for ancestor in (element, *element.iterancestors()):
        yield ancestor.tail
        for sibling in ancestor.itersiblings():
            yield from _iter_texts_inside(sibling, is_reversed=False)
            yield sibling.tail


def _iter_texts_inside(element: Element, *, is_reversed: bool) -> Iterator[str | None]:
    """Yield the visible texts in `element` lazily, as the caller needs only the nearest one."""
    stack: list[Element | str | None] = [element]
    while stack:
        node = stack.pop()
        if node is None or isinstance(node, str):
            yield node
        elif isinstance(node.tag, str) and node.tag not in INVISIBLE_TAGS:
            content = [node.text, *(part for child in node for part in (child, child.tail))]
            stack += content if is_reversed else reversed(content)


def _get_tag_path(match: Any) -> str:
    elements = () if match is None else (_get_element(match), *_get_element(match).iterancestors())
    return " ".join(str(element.tag) for element in reversed(elements[:_MAX_PATH_LENGTH]))


def _describe_markup(match: Any) -> str:
    """Return the parent's and the element's tag and names: `div job>span pay`."""
    if match is None:
        return ""
    element = _get_element(match)
    steps = (
        " ".join([str(node.tag), *filter(None, map(node.get, _NAMING_ATTRIBUTES))])
        for node in (element.getparent(), element)
        if node is not None
    )
    return re.sub(r"\d+", "", ">".join(steps))
