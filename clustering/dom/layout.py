"""A page as blocks and text runs, built in one walk of its tree.

A *block* is an element that starts a new line and displays something. A *run* is the text between
two block boundaries. Both are numbered in document order, so a block's content is a slice.
"""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass

from lxml import etree
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from clustering.dom.inline_text import (
    CONTROL_CHARACTERS,
    REPLACEABLE_TAGS,
    get_code_text,
    get_icon_text,
    get_replacement_text,
    is_line_numbers,
    is_plain_span,
)
from clustering.dom.markup import Markup, mark_as_panel, parse_markup
from clustering.dom.media import get_fallback_image
from clustering.dom.parser import Element
from clustering.dom.tags import BLOCK_TAGS, CELL_TAGS, MEDIA_TAGS
from clustering.dom.visibility import is_collapsed_panel, is_disclosure_control, is_non_text

LINE_BREAK = "\0"  # stands for <br> until a run's whitespace is collapsed
_BLANK_LINES = re.compile(r"\n{3,}")
_MAX_SPLIT_SPAN_COUNT = 8  # unclosed inline tags would otherwise make each run cost more
_CONTENT_TAGS = ("h1", "main", "article", "pre")
_MAX_SKIPPED_DEPTH = 24  # each test reads the whole block, so nested ones must be few
_MIN_MENU_LINK_COUNT = 6
_MAX_SIZE_PER_LINK = 60
_count_links: Callable[[Element], float] = etree.XPath("count(.//a)")
_count_characters: Callable[[Element], float] = etree.XPath("string-length(normalize-space())")
_has_button: Callable[[Element], bool] = etree.XPath(
    "boolean(.//button | .//input | .//a[@href='#' or @onclick or @role='button'])"
)
_mentions_cookies: Callable[[Element], bool] = etree.XPath(
    "contains(., 'cookies') or contains(., 'Cookie') or contains(., 'consent')"
)
_HASH_SHIFT = 24  # 40 bits are enough for a site, and keep a stored profile small


class Block(Struct, eq=False, gc=False):
    """A `Struct`, because a page has hundreds and a dataclass is ten times slower to create."""

    element: Element
    tag: str
    markup: Markup
    parent: "Block | None"
    path: int  # a hash of the steps from the body down to it
    index: int
    depth: int
    start: int  # its runs are start:end
    link_count: int = 0
    end: int = 0
    end_index: int = 0  # the index of the first block after it that it does not contain
    media_count: int = 0  # images and objects
    object_count: int = 0
    control_count: int = 0  # form controls

    @property
    def is_named(self) -> bool:
        """Whether it has a class or an id, which what an author writes seldom has."""
        return len(self.markup.step) > len(self.tag)

    def contains(self, other: "Block") -> bool:
        return self.index <= other.index < self.end_index

    def iter_ancestors_or_self(self) -> Iterator["Block"]:
        block: Block | None = self
        while block:
            yield block
            block = block.parent

    def find_common_ancestor(self, other: "Block") -> "Block":
        return next(block for block in self.iter_ancestors_or_self() if block.contains(other))


# An inline element, its tag, and the start and end of its text in a run's pieces.
InlineSpan = tuple[Element, str, int, int]
# The raw pieces of a run's text, and its links, emphases and media, each after those inside it.
InlineMarkup = tuple[list[str], list[InlineSpan]]


class Run(Struct, frozen=True, eq=False, gc=False):
    text: str
    block: Block  # the innermost block that contains it
    boundary: Element  # the block element at whose start or end it begins
    size: int  # in characters, with more for scripts in which a character says more
    link_size: int
    inline: Element | None  # the last emphasis or attributed span in it
    inline_markup: InlineMarkup | None


class MediaRun(Struct, frozen=True, eq=False, gc=False):
    """Images or other media between two block boundaries, with no text."""

    block: Block
    position: int  # the index of the next text run
    inline_markup: InlineMarkup


@dataclass(frozen=True, slots=True)
class Layout:
    blocks: list[Block]
    runs: list[Run]
    media_runs: list[MediaRun]
    skipped_blocks: list[Block]  # listed in `blocks`, but without their content

    def iter_outermost(self, scope: Block, predicate: Callable[[Block], object]) -> Iterator[Block]:
        """Yield the descendants of `scope` that match `predicate` and are in no other match."""
        blocks, index = self.blocks, scope.index + 1
        while index < scope.end_index:
            if predicate(block := blocks[index]):
                yield block
                index = block.end_index
            else:
                index += 1


def hash_bytes(data: bytes, seed: int = 0) -> int:
    return xxh3_64_intdigest(data, seed) >> _HASH_SHIFT


def build_page_layout(root: Element, skipped_paths: Container[int] | None = None) -> Layout:
    """Return the layout of the body of the repaired tree `root`, as `build_layout` does."""
    body = root.find("body")
    return build_layout(root if body is None else body, skipped_paths)


def build_layout(element: Element, skipped_paths: Container[int] | None = None) -> Layout:
    """Return the layout of `element`.

    If `skipped_paths` is given, even empty, the content of menus, consent banners and blocks at
    those paths is left out. Menus hold a third of a typical page's elements.
    """
    return _LayoutBuilder(element, skipped_paths).build()


# Called at the end of an element whose children were visited.
_EndHandler = Callable[["_LayoutBuilder", Element], None]


class _LayoutBuilder:
    """Each `start_` method returns an end handler if the element's children are to be visited."""

    def __init__(self, root: Element, skipped_paths: Container[int] | None) -> None:
        self.skipped_paths = skipped_paths or ()
        self.skips_menus = skipped_paths is not None
        self.skipped_blocks: list[Block] = []
        self.block = Block(root, "body", parse_markup("body", *root.items()), None, 0, 0, 0, 0)
        self.blocks = [self.block]
        self.runs: list[Run] = []
        self.media_runs: list[MediaRun] = []
        # The state of the open run.
        self.boundary = root
        self.pieces: list[str] = []
        self.link_length = 0
        self.link_start: int | None = None  # the index in `pieces` at which the open link starts
        self.inline: Element | None = None
        self.spans: list[InlineSpan] = []
        self.open_spans: list[tuple[Element, str, int]] = []

    def build(self) -> Layout:
        root = self.block.element
        if root.tag == "pre":
            self.add_run(get_code_text(root), 0)
        else:
            self.pieces.append(root.text or "")
            self.visit_descendants(root)
            self.end_run()
        self.block.end, self.block.end_index = len(self.runs), len(self.blocks)
        return Layout(self.blocks, self.runs, self.media_runs, self.skipped_blocks)

    def visit_descendants(self, root: Element) -> None:
        pieces, get_handler = self.pieces, _START_HANDLERS.get
        start_inline = _LayoutBuilder.start_inline
        stack: list[tuple[Element, _EndHandler, Iterator[Element]]] = []
        children = iter(root)
        while True:
            for element in children:
                tag = element.tag
                if end_handler := get_handler(tag, start_inline)(self, element, tag):
                    stack.append((element, end_handler, children))
                    children = iter(element)
                    break
                if (tail := element.tail) and (pieces or not tail.isspace()):
                    pieces.append(tail)
            else:
                if not stack:
                    return
                element, end_handler, children = stack.pop()
                end_handler(self, element)
                if (tail := element.tail) and (pieces or not tail.isspace()):
                    pieces.append(tail)

    def start_block(self, element: Element, tag: str) -> _EndHandler | None:
        if self.pieces:
            self.end_run()
        text, has_children = element.text, len(element)
        if not has_children and (not text or text.isspace()):
            self.boundary, self.inline = element, None
            return None
        markup, parent, blocks = parse_markup(tag, *element.items()), self.block, self.blocks
        if markup.is_hidden and is_collapsed_panel(element):
            markup = mark_as_panel(markup)
        path = xxh3_64_intdigest(markup.step, parent.path) >> _HASH_SHIFT
        start, is_in_link = len(self.runs), self.link_start is not None
        block = Block(
            element, tag, markup, parent, path, len(blocks), parent.depth + 1, start, is_in_link
        )
        blocks.append(block)
        self.boundary, self.inline = element, None
        if path in self.skipped_paths or (
            markup.skippable_kind and self.skips_menus and _is_skippable(block)
        ):
            self.skipped_blocks.append(block)
            block.end, block.end_index = start, len(blocks)
            return None
        self.block = block
        if tag == "pre":
            self.add_run(get_code_text(element), 0)
        else:
            if text and not text.isspace():
                self.pieces.append(text)
            if has_children:
                return _LayoutBuilder.end_cell if tag in CELL_TAGS else _LayoutBuilder.end_block
        self.end_block(element)
        return None

    def end_block(self, element: Element) -> None:
        if self.pieces:
            self.end_run()
        block = self.block
        parent = self.block = block.parent or block
        block.end, block.end_index = len(self.runs), len(self.blocks)
        self.boundary, self.inline = element, None
        if block.media_count:
            parent.media_count += block.media_count
            parent.object_count += block.object_count
        elif block.end == block.start and block.end_index == block.index + 1:
            self.blocks.pop()
        parent.link_count += block.link_count
        parent.control_count += block.control_count

    def start_cell(self, element: Element, tag: str) -> _EndHandler | None:
        return None if is_line_numbers(element) else self.start_block(element, tag)

    def end_cell(self, element: Element) -> None:
        if self.pieces:
            self.end_run()
        if self.block.start == len(self.runs) and not self.block.link_count:
            self.boundary = element
            self.add_run(get_icon_text(element), 0)
        self.end_block(element)

    def start_inline(self, element: Element, tag: str) -> _EndHandler | None:
        if text := element.text:
            self.pieces.append(text)
        return _LayoutBuilder.end_inline if len(element) else None

    def end_inline(self, element: Element) -> None:
        pass

    def start_styled(self, element: Element, tag: str) -> _EndHandler | None:
        self.inline = element
        pieces = self.pieces
        start = len(pieces)
        if text := element.text:
            pieces.append(text)
        if len(element):
            self.open_spans.append((element, tag, start))
            return _LayoutBuilder.end_styled
        if text:
            self.spans.append((element, tag, start, start + 1))
        return None

    def end_styled(self, element: Element) -> None:
        self.spans.append((*self.open_spans.pop(), len(self.pieces)))

    def start_span(self, element: Element, tag: str) -> _EndHandler | None:
        if attributes := element.items():
            if not is_plain_span(*attributes):
                return self.start_replaceable(element, tag)
            if self.inline is not None and self.inline is element.getprevious():
                self.separate_adjacent_span(self.inline, element)
            self.inline = element
        if text := element.text:
            self.pieces.append(text)
        return _LayoutBuilder.end_inline if len(element) else None

    def separate_adjacent_span(self, previous: Element, span: Element) -> None:
        """Add a space before `span` if it starts a word directly after the text of `previous`."""
        if self.pieces and not self.open_spans and not previous.tail:
            last, first = self.pieces[-1][-1:], (span.text or "")[:1]
            if (last.islower() or last.isdigit()) and first.isupper():
                self.pieces.append(" ")

    def start_link(self, element: Element, tag: str) -> _EndHandler | None:
        text = element.text
        if text and len(text) == 1 and is_non_text(element, tag):
            return None
        if self.link_start is not None or element.get("href") is None:
            return self.start_inline(element, tag)
        self.block.link_count += 1
        pieces = self.pieces
        if self.spans and self.spans[-1][1:4:2] == ("a", len(pieces)):
            pieces.append(" ")  # style sheets separate adjacent links, such as tags
        start = len(pieces)
        if text:
            pieces.append(text)
        if len(element):
            self.link_start = start
            self.open_spans.append((element, tag, start))
            return _LayoutBuilder.end_link
        if text:
            self.link_length += len(text.strip())
            self.spans.append((element, tag, start, start + 1))
        return None

    def end_link(self, element: Element) -> None:
        self.count_link_text()
        self.link_start = None
        self.spans.append((*self.open_spans.pop(), len(self.pieces)))

    def count_link_text(self) -> None:
        self.link_length += len(" ".join("".join(self.pieces[self.link_start :]).split()))

    def start_replaceable(self, element: Element, tag: str) -> _EndHandler | None:
        text = get_replacement_text(element, tag)
        if text is None:
            start = self.start_block if tag in BLOCK_TAGS else self.start_inline
            return start(element, tag)
        if text:
            self.pieces.append(text)
            if tag == "sup" and (link := element.find("a")) is not None:
                self.spans.append((link, "a", len(self.pieces) - 1, len(self.pieces)))
        elif tag in MEDIA_TAGS:
            self.block.object_count += 1
            self.start_media(element, tag)
        elif tag == "noscript" and (image := get_fallback_image(element)) is not None:
            self.add_void_span(image, "img")
        return None

    def start_button(self, element: Element, tag: str) -> _EndHandler | None:
        if not is_non_text(element, tag):
            return self.start_inline(element, tag)
        if is_disclosure_control(element):
            return self.start_block(element, tag)
        self.start_control(element, tag)
        return None

    def start_control(self, element: Element, tag: str) -> None:
        self.block.control_count += element.get("type") != "hidden"

    def start_media(self, element: Element, tag: str) -> None:
        self.block.media_count += 1
        self.add_void_span(element, tag)

    def start_rule(self, element: Element, tag: str) -> None:
        self.start_block(element, tag)
        self.add_void_span(element, tag)
        self.end_run()

    def add_void_span(self, element: Element, tag: str) -> None:
        self.spans.append((element, tag, len(self.pieces), len(self.pieces) + 1))
        self.pieces.append("")

    def start_line_break(self, element: Element, tag: str) -> None:
        self.pieces.append(LINE_BREAK)

    def skip_node(self, element: Element, tag: str) -> None:
        pass

    def end_run(self) -> None:
        pieces = self.pieces
        if self.open_spans:
            self.split_open_spans()
        text = "".join(pieces).strip()
        if "  " in text or not text.isprintable():
            text = " ".join(text.split())
            if not text.isprintable():
                text = restore_line_breaks(text)
        inline_markup = None
        if self.spans:
            inline_markup, self.spans = (pieces.copy(), self.spans), []
            if not text and "" in pieces:
                self.media_runs.append(MediaRun(self.block, len(self.runs), inline_markup))
        self.add_run(text, self.link_length, inline_markup)
        pieces.clear()
        self.link_length = 0

    def split_open_spans(self) -> None:
        """End the inline elements that contain blocks, and start them again in the next run."""
        if self.link_start is not None:
            self.count_link_text()
            self.link_start = 0
        innermost = self.open_spans[-_MAX_SPLIT_SPAN_COUNT:]
        self.spans += [(*span, len(self.pieces)) for span in reversed(innermost)]
        self.open_spans[-_MAX_SPLIT_SPAN_COUNT:] = [
            (element, tag, 0) for element, tag, _ in innermost
        ]

    def add_run(
        self, text: str, link_length: int, inline_markup: InlineMarkup | None = None
    ) -> None:
        if text:
            size = length = len(text)
            if not text.isascii():
                size = max(size, len(text.encode()) - size)
            link_size = size if link_length >= length else size * link_length // length
            self.runs.append(
                Run(text, self.block, self.boundary, size, link_size, self.inline, inline_markup)
            )


_STYLE_TAGS = "b cite code del em i kbd label s samp small strong time tt"
_START_HANDLERS: dict[object, Callable[..., _EndHandler | None]] = {
    **dict.fromkeys(BLOCK_TAGS, _LayoutBuilder.start_block),
    **dict.fromkeys(REPLACEABLE_TAGS, _LayoutBuilder.start_replaceable),
    **dict.fromkeys(_STYLE_TAGS.split(), _LayoutBuilder.start_styled),
    **dict.fromkeys(("input", "textarea", "select"), _LayoutBuilder.start_control),
    **dict.fromkeys(
        (etree.Comment, etree.PI, etree.Entity, "style", "svg"), _LayoutBuilder.skip_node
    ),
    "td": _LayoutBuilder.start_cell,
    "a": _LayoutBuilder.start_link,
    "span": _LayoutBuilder.start_span,
    "button": _LayoutBuilder.start_button,
    "img": _LayoutBuilder.start_media,
    "hr": _LayoutBuilder.start_rule,
    "br": _LayoutBuilder.start_line_break,
}


def _is_skippable(block: Block) -> bool:
    """Return whether `block` is the menu or banner that its markup names, and no wrapper."""
    element, kind = block.element, block.markup.skippable_kind
    if block.depth > _MAX_SKIPPED_DEPTH or next(element.iter(_CONTENT_TAGS), None) is not None:
        return False
    if kind == "links":
        link_count = _count_links(element)
        return (
            link_count >= _MIN_MENU_LINK_COUNT
            and _count_characters(element) < _MAX_SIZE_PER_LINK * link_count
        )
    if kind == "menu":
        return True
    return _has_button(element) and (kind == "consent" or _mentions_cookies(element))


def restore_line_breaks(text: str) -> str:
    """Return `text` with a newline for each `LINE_BREAK`, and without control characters."""
    lines = CONTROL_CHARACTERS.sub("", text.replace(LINE_BREAK, "\n"))
    return _BLANK_LINES.sub("\n\n", lines.replace(" \n", "\n").replace("\n ", "\n").strip())
