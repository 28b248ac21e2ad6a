"""The visible part of a tree as a stream of events."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from lxml import etree

from clustering.dom.inline_text import (
    CONTROL_CHARACTERS,
    REPLACEABLE_TAGS,
    get_replacement_text,
    is_line_numbers,
)
from clustering.dom.media import get_fallback_image
from clustering.dom.parser import Element
from clustering.dom.tags import BLOCK_TAGS, MEDIA_TAGS
from clustering.dom.visibility import is_disclosure_control

Boundary = tuple[Element, bool]  # the start of an element if true, or else its end
Event = tuple[Literal["start", "end", "text"], Element, str]

# HTML expresses these itself, so they need no replacement text.
_NATIVE_TAGS = frozenset(("sup", "sub", "rt"))


@dataclass(frozen=True, slots=True)
class TreeFilter:
    """The part of a tree to include. An element that is not listed follows its parent."""

    is_included: Mapping[Element, bool] = field(default_factory=dict)
    # The text from one of these to the next block boundary is left out.
    muted: Collection[Boundary] = ()


def iter_events(root: Element, tree_filter: TreeFilter) -> Iterator[Event]:
    """Yield ("start" or "end", element, tag) and ("text", element, text), in document order."""
    return _EventReader(root, tree_filter).read()


class _EventReader:
    def __init__(self, root: Element, tree_filter: TreeFilter) -> None:
        self.root, self.filter = root, tree_filter
        self.walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
        included = (element for element, flag in tree_filter.is_included.items() if flag)
        self.ancestors = _collect_ancestors(included)
        # For each open element: whether it is included, and whether it is a block.
        self.stack = [(True, False)]
        self.is_muted = False

    def read(self) -> Iterator[Event]:
        for event, element in self.walk:
            if event == "start":
                yield from self.start_element(element, str(element.tag))
                continue
            if event == "end":
                is_included, is_block = self.stack.pop()
                if is_included:
                    yield "end", element, str(element.tag)
                if is_block:
                    self.is_muted = (element, False) in self.filter.muted
            if self.stack[-1][0] and element is not self.root:
                yield from self.emit_text(element, element.tail)

    def start_element(self, element: Element, tag: str) -> Iterator[Event]:
        is_included = self.filter.is_included.get(element, self.stack[-1][0])
        replacement = None if element is self.root else _get_replacement(element, tag)
        if replacement is not None:
            self.walk.skip_subtree()
            self.stack.append((False, False))
            if is_included:
                yield from self.emit_replacement(element, tag, replacement)
            return
        is_block = tag in BLOCK_TAGS or (tag == "button" and is_disclosure_control(element))
        if is_block:
            self.is_muted = (element, True) in self.filter.muted
        if is_included:
            yield "start", element, tag
            yield from self.emit_text(element, element.text)
        else:
            if self.stack[-1][0]:  # the texts on both sides of a removed block must not join
                yield "text", element, "\n"
            if element not in self.ancestors:
                self.walk.skip_subtree()
        self.stack.append((is_included, is_block))

    def emit_replacement(self, element: Element, tag: str, text: str) -> Iterator[Event]:
        yield from self.emit_text(element, text)
        if tag == "noscript" and (image := get_fallback_image(element)) is not None:
            element, tag = image, "img"
        if tag == "img" or tag in MEDIA_TAGS:
            yield "start", element, tag
            yield "end", element, tag

    def emit_text(self, element: Element, text: str | None) -> Iterator[Event]:
        if text and not self.is_muted:
            yield "text", element, text if text.isprintable() else CONTROL_CHARACTERS.sub("", text)


def _get_replacement(element: Element, tag: str) -> str | None:
    if tag in ("td", "span") and is_line_numbers(element):
        return "" if tag == "td" or next(element.iterancestors("pre"), None) is not None else None
    if tag not in REPLACEABLE_TAGS or tag in _NATIVE_TAGS:
        return None
    if tag == "button" and is_disclosure_control(element):
        return None
    return get_replacement_text(element, tag)


def _collect_ancestors(elements: Iterator[Element]) -> set[Element]:
    ancestors: set[Element] = set()
    for element in elements:
        for ancestor in element.iterancestors():
            if ancestor in ancestors:
                break
            ancestors.add(ancestor)
    return ancestors
