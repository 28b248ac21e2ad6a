"""Group nodes by a shared label or name, wherever they are on their pages.

Top-down alignment misses such groups when one ancestor differs between pages.
"""

from collections import Counter
from collections.abc import Iterator

from clustering.wrappers.sample.nodes import COLONS, PAIR, TEXT, Node, count_pages
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.vocabulary import (
    FIELD_NAMES,
    is_generated_name,
    is_state_class,
    split_words,
)

_MAX_TEXTS = 12  # a larger node is a region, whose parts have anchors of their own
_MAX_GROUPS = 150
# Up to this many links with one path prefix are a list about the page: its genres or authors.
_MAX_LINKS_PER_PAGE = 6
# An anchor denotes a single value if it has several on at most this fraction of its pages.
_MAX_REPEATED_FRACTION = 0.2

_Anchor = tuple[str, str, str]  # a tag, a kind of anchor, and its label or name


def find_anchored_groups(sample: Sample) -> Iterator[list[Node]]:
    """Yield the short link lists of `sample`, then the nodes of each single-valued anchor."""
    nodes_by_anchor = _index_anchors(sample)
    single_valued: list[tuple[_Anchor, tuple[Node, ...]]] = []
    for anchor, nodes in nodes_by_anchor.items():
        firsts: dict[int, Node] = {}
        repeated_pages = {
            node.page_index
            for node in nodes
            if firsts.setdefault(node.page_index, node).digest != node.digest
        }
        if len(repeated_pages) <= _MAX_REPEATED_FRACTION * len(firsts):
            single_valued.append((anchor, tuple(firsts.values())))
        elif anchor[1] == "path_prefix" and _is_link_list(nodes, len(sample)):
            yield nodes
    seen: set[tuple[Node, ...]] = set()
    for anchor, group in sorted(single_valued, key=lambda item: -len(item[1])):
        is_rare_label = len(group) == 1 and anchor[2].endswith(COLONS)
        is_variable = is_rare_label or any(node.digest != group[0].digest for node in group)
        if is_variable and group not in seen and len(seen) < _MAX_GROUPS:
            seen.add(group)
            yield list(group)


def _is_link_list(links: list[Node], sample_size: int) -> bool:
    page_counts = Counter(digest for _, digest in {(n.page_index, n.digest) for n in links})
    is_menu = sum(count == sample_size for count in page_counts.values()) > 1
    return not is_menu and len(links) <= _MAX_LINKS_PER_PAGE * count_pages(links)


def _index_anchors(sample: Sample) -> dict[_Anchor, list[Node]]:
    field_classes = {
        name[1:]
        for name in sample.name_page_counts
        if not FIELD_NAMES.keys().isdisjoint(split_words(name)) and not is_state_class(name[1:])
    }
    index: dict[_Anchor, list[Node]] = {}
    for nodes in sample.pages:
        for node in nodes:
            # A text without a previous sibling has no anchor, and is the most frequent node.
            if 0 < node.text_count <= _MAX_TEXTS and (node.previous or node.tag != TEXT):
                for kind, value in _iter_anchors(node, field_classes):
                    index.setdefault((node.tag, kind, value), []).append(node)
    return index


def _iter_anchors(node: Node, field_classes: set[str]) -> Iterator[tuple[str, str]]:
    previous = node.previous
    is_distinct_label = previous and (previous.starts_with_explicit_label or previous.is_block)
    if is_distinct_label and not node.is_label and (label := node.preceding_label):
        yield "preceding_label", label
    if node.tag == TEXT:
        return
    if node.size == PAIR and (label := node.leading_label):
        yield "leading_label", label
    if node.tag == "h1":
        yield "tag", ""
    if node.tag == "a" and (prefix := node.path_prefix):
        yield "path_prefix", prefix
    for name in node.classes:
        if name in field_classes:
            yield "class", name
    for attribute in ("id", "itemprop") if node.has_identity else ():
        if (value := node.element.get(attribute)) and not is_generated_name(value):
            yield attribute, value
