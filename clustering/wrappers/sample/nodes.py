"""The nodes of a sample's trees. Unlike in lxml, a text is a node."""

import re
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from typing import Any

from clustering.dom.tags import CELL_TAGS, HEADING_TAGS
from clustering.runtime.text import BLOCK_TAGS
from clustering.wrappers.sample.counting import group_by
from clustering.wrappers.sample.vocabulary import split_words

TEXT, DOCUMENT = "#text", "#document"
COLONS = (":", "：")
# A label and its value, or a value and its caption.
PAIR = 2

# In an element with more texts, a nested label belongs only to the first line.
_MAX_LABELLED_TEXTS = 8
_MAX_LINE_TEXTS = 3
_MAX_STATISTIC_CHARS = 11

INLINE_LABEL = re.compile(r"([^\W\d_][^:：]{0,38}?\s?(?::(?=\s)|：))\s*\S")
_PATH_PREFIX = re.compile(
    r"(?:(?:https?:)?//[^/]+|\.\.(?:/\.\.)*)?(?:/[a-z]{2}(?:-[a-zA-Z]{2})?(?=/\w+/\w))?"
    r"(/[a-zA-Z_-]{1,20}/)[\w%]"
)
has_word = re.compile(r"[^\W_]").search
has_letter = re.compile(r"[^\W\d_]").search


class Node:
    """An element or a non-blank text. `Sample` fills in its statistics; later steps only read."""

    __slots__ = (
        "char_count", "children", "classes", "content_chars", "digest", "element", "first_text",
        "has_identity",
        "is_breadcrumb", "is_explicit_label", "is_label", "is_link", "is_pagination", "page_index",
        "parent", "position", "previous", "size", "tag", "text", "text_count", "text_index",
        "variable_chars",
    )  # fmt: skip

    def __init__(
        self, tag: str, element: Any, parent: "Node | None", page_index: int, text_index: int = 0
    ) -> None:
        self.tag = tag
        self.element = element  # for a text node, the element that contains it
        self.parent = parent
        self.page_index = page_index
        self.text_index = text_index  # the number of texts before it on the page
        self.position = 1  # among the siblings with its tag, as XPath counts
        self.children: list[Node] = []
        self.classes: Sequence[str] = ()
        self.text = ""
        self.is_link: bool = tag == "a" or (parent is not None and parent.is_link)
        self.is_label = False  # its only text is a label
        self.is_explicit_label = False  # for a text node: markup or a colon makes it a label
        self.has_identity = False  # it has an `id` or an `itemprop`
        self.is_breadcrumb = False
        self.is_pagination = False
        self.previous: Node | None = None  # the nearest earlier sibling that contains a word
        self.first_text: Node | None = None  # its first text node that contains a word
        self.text_count = 0  # the number of such text nodes
        self.char_count = 0
        self.variable_chars = 0  # characters in texts that most pages do not share
        self.content_chars = 0  # the same, outside links
        self.size = 1  # the number of nodes in its subtree
        self.digest = 0  # equal for subtrees with equal content

    def get(self, attribute: str) -> str:
        """Return the value of `attribute`, or "" if there is none."""
        return "" if self.tag == TEXT else self.element.get(attribute) or ""

    def iter_ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node is not None:
            yield node
            node = node.parent

    def iter_subtree(self) -> Iterator["Node"]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    def get_ancestors_or_self(self, limit: int) -> list["Node"]:
        """Return the node and its nearest ancestors, at most `limit` nodes in all."""
        nodes, node = [self], self.parent
        while node is not None and len(nodes) < limit:
            nodes.append(node)
            node = node.parent
        return nodes

    def get_text_ancestors(self, limit: int) -> list["Node"]:
        """Return the first text node and its nearest ancestors, at most `limit` nodes in all."""
        return (self.first_text or self).get_ancestors_or_self(limit)

    def find_closest(self, tag: str, limit: int) -> "Node | None":
        """Return the nearest node with `tag` among `get_ancestors_or_self(limit)`."""
        return next((node for node in self.get_ancestors_or_self(limit) if node.tag == tag), None)

    def find_text_links(self) -> list["Node"]:
        """Return the links in its subtree that have text."""
        return [node for node in self.iter_subtree() if node.tag == "a" and node.text_count]

    def is_within(self, containers: Container["Node"]) -> bool:
        """Return whether the node is one of `containers` or a descendant of one."""
        node: Node | None = self
        while node is not None and node not in containers:
            node = node.parent
        return node is not None

    def has_child(self, *tags: str) -> bool:
        return any(child.tag in tags for child in self.children)

    @property
    def first_string(self) -> str:
        return self.first_text.text if self.first_text else ""

    @property
    def starts_with_link(self) -> bool:
        return self.first_text is not None and self.first_text.is_link

    @property
    def starts_with_label(self) -> bool:
        return self.first_text is not None and self.first_text.is_label

    @property
    def starts_with_explicit_label(self) -> bool:
        return self.first_text is not None and self.first_text.is_explicit_label

    @property
    def has_only_text(self) -> bool:
        """Whether its subtree is the element and one child, which is normally its text."""
        return len(self.children) == 1 and self.children[0].size == 1

    @property
    def path_prefix(self) -> str:
        """The first path segment of a link, such as "/author/", which often names its target."""
        match = _PATH_PREFIX.match(self.element.get("href") or "")
        return match[1] if match else ""

    @property
    def name_words(self) -> tuple[str, ...]:
        """The words of its classes and id."""
        return split_words(f"{self.get('class')} {self.get('id')}")

    @property
    def is_header_row(self) -> bool:
        if self.tag != "tr":
            return False
        tags = [child.tag for child in self.children if child.text_count]
        return (
            len(tags) > 1
            and tags.count("th") >= len(tags) - (len(tags) > PAIR)
            # A `th` such as "Author: Ann" holds data.
            and not any(cell.content_chars and cell.leading_label for cell in self.children)
        )

    @property
    def is_block(self) -> bool:
        return self.tag in BLOCK_TAGS or self.tag in CELL_TAGS

    @property
    def preceding_label(self) -> str:
        """The label in its previous sibling, such as the `th` before a `td`."""
        label = self.previous
        if label is None or self.tag == "th" or self.tag == label.tag == "a":
            return ""
        if label.is_label:
            return label.first_string
        is_short_heading = label.tag in HEADING_TAGS and label.text_count <= _MAX_LINE_TEXTS
        is_constant = label.starts_with_label and not label.content_chars
        return label.first_string if is_short_heading and is_constant else ""

    @property
    def leading_label(self) -> str:
        """The label at the start of its own text, if a value follows the label."""
        text = self.first_text
        if text is None or self.is_label:
            return ""
        if text.is_label:
            covers_node = self.text_count <= _MAX_LABELLED_TEXTS or not text.is_explicit_label
            return text.text if covers_node or self in text.get_ancestors_or_self(3) else ""
        match = INLINE_LABEL.match(text.text) if self.text_count <= _MAX_LINE_TEXTS else None
        return match[1] if match else ""

    @property
    def caption(self) -> "Node | None":
        """The label after a statistic that is alone in its block: "9", then "Open roles"."""
        block = self.parent
        if block is None or block.text_count != PAIR or self.previous or not self.first_text:
            return None
        if self.tag == TEXT or block.tag in HEADING_TAGS:
            return None
        last = next(child for child in reversed(block.children) if child.text_count)
        text = self.first_string
        is_statistic = len(text) <= _MAX_STATISTIC_CHARS and any(map(str.isdecimal, text))
        is_caption = last.is_label and not last.first_string.endswith(COLONS)
        return last if is_statistic and is_caption and last.tag not in (TEXT, "td") else None


def group_by_parent(nodes: Iterable[Node]) -> list[list[Node]]:
    """Return `nodes` as lists of siblings."""
    return list(group_by(nodes, lambda node: node.parent).values())


def list_parents(nodes: Iterable[Node]) -> list[Node]:
    """Return the distinct parents of `nodes`, in order."""
    return list(dict.fromkeys(node.parent for node in nodes if node.parent))


def count_parents(nodes: Iterable[Node]) -> int:
    return len({node.parent for node in nodes})


def count_pages(nodes: Iterable[Node]) -> int:
    return len({node.page_index for node in nodes})


def has_distinct_parents(nodes: Collection[Node]) -> bool:
    return count_parents(nodes) == len(nodes)


def sum_chars(nodes: Iterable[Node]) -> int:
    return sum(node.char_count for node in nodes)


def sum_content_chars(nodes: Iterable[Node]) -> int:
    return sum(node.content_chars for node in nodes)
