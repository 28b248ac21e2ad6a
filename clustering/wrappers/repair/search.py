"""Generate the selectors that may replace a broken one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice, takewhile

from lxml import etree

from clustering.dom.parser import Element
from clustering.runtime.document import Document
from clustering.runtime.text import INVISIBLE_TAGS
from clustering.wrappers.examples.generalization import ExampleSearch
from clustering.wrappers.model import Field
from clustering.wrappers.repair.matching import get_value_format
from clustering.wrappers.repair.snapshots import (
    FieldSnapshot,
    PageSample,
    abbreviate_context,
    get_first_value,
)
from clustering.wrappers.sample.steps import build_class_test

# The search aligns this many pages; its cost is about that of an induction.
SEARCH_PAGE_COUNT = 20
# The pages on which a field's old value or label is looked up, and the matches used on each.
_LOOKUP_PAGE_COUNT = 2
_MAX_MATCH_COUNT = 3
# How far above a text its field's element may be, and how far above that a class name.
_MAX_HEIGHT = 4
# Texts are indexed by their start, which an abbreviated value has too.
_KEY_LENGTH = 12
_SIMPLE_NAME = re.compile(r"[a-zA-Z_][\w-]*", re.ASCII).fullmatch


class SelectorSearch:
    """Yields candidate fields for `sample`, from which the fields `induced` were just induced."""

    def __init__(self, sample: PageSample, induced: Sequence[Field]) -> None:
        self._sample, self._induced = sample, induced
        self._documents = sample.documents[:SEARCH_PAGE_COUNT]
        self._index_texts = cache(_TextIndex)
        self._find_by_value = cache(lambda value, page: self._search.find_by_value(value, page))

    def iter_batches(self, old: FieldSnapshot) -> Iterator[Iterable[Field]]:
        """Yield batches of fields that may be `old`: the induced ones, then ever costlier ones."""
        yield self._induced
        # A field that was on no sampled page has left nothing to search for.
        is_unobserved = old.observations and not old.present
        if is_unobserved or (self._sample.group and self._sample.group.json_path):
            return
        yield self._proposed_fields
        observed = [page for page in self._documents if page.url in old.present]
        for page in observed[:_LOOKUP_PAGE_COUNT]:
            value = get_first_value(old.present[page.url])
            if "://" in value or self._index_texts(page).contains(value):
                yield self._find_by_value(value, page)
        for page in (observed or self._documents)[:_LOOKUP_PAGE_COUNT]:
            yield self._iter_anchored_fields(old, page)

    def _iter_anchored_fields(self, old: FieldSnapshot, page: Document) -> Iterator[Field]:
        """Yield fields for the elements that have the old value, its neighbors or its format."""
        index, seen = self._index_texts(page), old.present.get(page.url)
        elements = index.find_elements(get_first_value(seen), 0) if seen else []
        elements += index.find_elements(seen.text_before if seen else old.label, 1)
        elements += index.find_elements(seen.text_after if seen else old.trailer, -1)
        elements += index.find_similar_elements(old)
        rows_xpath = self._sample.rows_xpath
        rows = set(page.select(rows_xpath) if rows_xpath else ())
        height = _MAX_HEIGHT if old.field.type == "rich_text" else 2
        for element in dict.fromkeys(e for own in elements for e in _list_ancestors(own, height)):
            path = list(takewhile(lambda e: e not in rows, (element, *element.iterancestors())))
            if rows_xpath and not (path and path[-1].getparent() in rows):
                continue
            if field := self._search.find_by_element(element):
                yield field
            for xpath, css in _iter_class_selectors(path[:_MAX_HEIGHT]):
                yield Field("", "." + xpath if rows_xpath else xpath, css, old.field.type)

    @cached_property
    def _search(self) -> ExampleSearch:
        return ExampleSearch(self._documents, self._sample.rows_xpath)

    @cached_property
    def _proposed_fields(self) -> list[Field]:
        return self._search.list_fields()


class _TextIndex:
    """The visible texts of a page in document order, with their elements."""

    def __init__(self, page: Document) -> None:
        self._elements: list[Element] = []
        self._positions: dict[str, list[int]] = defaultdict(list)
        self._texts: list[str] = []
        self._page = page
        for text in page.root.xpath("//body//text()[normalize-space()]"):
            element = text.getparent().getparent() if text.is_tail else text.getparent()
            if element.tag not in INVISIBLE_TAGS and any(map(str.isalnum, text)):
                self._positions[abbreviate_context(text)[:_KEY_LENGTH]].append(len(self._elements))
                self._elements.append(element)
                self._texts.append(text.strip())

    def find_elements(self, text: str, offset: int) -> list[Element]:
        """Return the element of the text that is `offset` texts after each start of `text`."""
        keys = dict.fromkeys(text[:length].strip() for length in range(_KEY_LENGTH, 0, -1))
        positions = next(filter(None, map(self._positions.get, (text[:_KEY_LENGTH], *keys))), [])
        starts = (position + offset for position in positions[:_MAX_MATCH_COUNT])
        return [element for start in starts for element in self._elements[start : start + 1]]

    def find_similar_elements(self, old: FieldSnapshot) -> list[Element]:
        """Return the first elements with the tag of `old` and a text in a format of its values."""
        formats = set(map(get_value_format, old.distinct_values))
        pairs = zip(self._elements, self._texts, strict=True)
        matches = (e for e, text in pairs if e.tag == old.tag and get_value_format(text) in formats)
        return list(islice(matches, _MAX_MATCH_COUNT))

    def contains(self, value: str) -> bool:
        """Return whether the words of `value` are in the page's texts or attributes."""
        return all(word in self._source for word in re.findall(r"\w+", value))

    @cached_property
    def _source(self) -> str:
        return etree.tostring(self._page.root, encoding="unicode")


def _list_ancestors(element: Element, count: int) -> list[Element]:
    """Return `element` and its nearest ancestors, `count` elements at most."""
    return [element, *islice(element.iterancestors(), count - 1)]


def _iter_class_selectors(path: Sequence[Element]) -> Iterator[tuple[str, str]]:
    """Yield the XPath and the CSS for `path[0]` by each class on `path`, its ancestors."""
    xpath_tail = css_tail = ""
    for ancestor in path:
        tag = str(ancestor.tag)
        if not _SIMPLE_NAME(tag):
            return
        for name in filter(_SIMPLE_NAME, ancestor.get("class", "").split()[:_MAX_MATCH_COUNT]):
            yield f"//{tag}[{build_class_test(name)}]{xpath_tail}", f"{tag}.{name}{css_tail}"
        xpath_tail, css_tail = f"/{tag}{xpath_tail}", f" > {tag}{css_tail}"
