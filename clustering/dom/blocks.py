"""A page's top-level blocks and their four tag counts, after Krinitskaya and Martynenko.

The paper's blocks are the top-level `div` and `table` elements. Current pages also use sectioning
elements, and often wrap everything in one element, whose children then count as top-level.
"""

from collections import Counter
from dataclasses import dataclass
from operator import attrgetter

from lxml import etree

from clustering.dom.parser import Element
from clustering.dom.tags import OBJECT_TAGS

# Stored statistics are measured again when this changes.
BLOCKS_VERSION = 1

TOP_LEVEL_TAGS = ("div", "table", "main", "article", "section", "aside", "nav", "header", "footer")
_LIST_TAGS = ("ul", "ol", "li")
_COUNTED_TAGS = ("img", "a", *OBJECT_TAGS, *_LIST_TAGS)

# A block with this fraction of the elements wraps the page; the rest is banners and scripts.
WRAPPER_FRACTION = 0.85
# Each wrapper costs one more pass over the page, and real pages have fewer.
_MAX_WRAPPER_COUNT = 12
_MAX_NAME_LENGTH = 40

_count_elements = etree.XPath("count(descendant-or-self::*)")
_get_tag = attrgetter("tag")


@dataclass(frozen=True, slots=True)
class Counts:
    """The paper's vector b: KImg, KObject, KLink and KLists."""

    images: int = 0
    objects: int = 0
    links: int = 0
    lists: int = 0


def count_tags(element: Element) -> Counts:
    """Return the four tag counts of the subtree of `element`."""
    tags = Counter(map(_get_tag, element.iter(_COUNTED_TAGS)))
    return Counts(
        images=tags["img"],
        objects=sum(tags[tag] for tag in OBJECT_TAGS),
        links=tags["a"],
        lists=sum(tags[tag] for tag in _LIST_TAGS),
    )


def find_top_level_blocks(root: Element) -> list[Element]:
    """Return the paper's blocks of the repaired tree `root`, in document order. None nests."""
    body = root.find("body")
    if body is None:
        return []
    min_wrapper_size = WRAPPER_FRACTION * _count_elements(body)
    blocks = _find_outermost_blocks(body)
    start, sizes = 0, [_count_elements(block) for block in blocks]
    for _ in range(_MAX_WRAPPER_COUNT):
        if not sizes or (largest := max(sizes)) < min_wrapper_size:
            break
        start += sizes.index(largest)
        inner = _find_outermost_blocks(blocks[start])
        sizes = [_count_elements(block) for block in inner]
        if 2 * sum(sizes) < largest:
            break  # it holds content of its own, rather than other blocks
        blocks[start : start + 1] = inner
    return blocks


def format_css_step(element: Element) -> str:
    """Return a short display name for `element`: its tag with its id, or else its first class."""
    if names := (element.get("id") or "").split():
        return f"{element.tag!s}#{names[0][:_MAX_NAME_LENGTH]}"
    if names := (element.get("class") or "").split():
        return f"{element.tag!s}.{names[0][:_MAX_NAME_LENGTH]}"
    return str(element.tag)


def _find_outermost_blocks(parent: Element) -> list[Element]:
    blocks = []
    walk = etree.iterwalk(parent, events=("start",), tag=TOP_LEVEL_TAGS)
    for _, element in walk:
        if element is not parent:
            blocks.append(element)
            walk.skip_subtree()
    return blocks
