"""Correct repeated slots whose rows were split, interleaved or nested."""

from collections import Counter
from dataclasses import replace
from itertools import islice, takewhile

from clustering.dom.tags import HEADING_TAGS, LIST_TAGS
from clustering.wrappers.alignment.signatures import (
    MIN_RECORD_SIMILARITY,
    MIN_RECORD_SIZE,
    Signatures,
    compute_jaccard,
)
from clustering.wrappers.sample.counting import (
    SIMPLE_MAJORITY,
    find_majority_value,
    group_by,
    is_mostly_true,
    take_sample,
)
from clustering.wrappers.sample.nodes import PAIR, TEXT, Node, group_by_parent, has_distinct_parents
from clustering.wrappers.sample.slots import Slot

# Two kinds of row are one if their shared inner classes are at least this many, and these
# fractions of the simpler and of the richer kind's classes.
_MIN_INNER_CLASSES, _MIN_SIMPLER_OVERLAP, _MIN_RICHER_OVERLAP = 2, 0.75, 0.4
_MAX_VARIANT_RATIO = 0.95  # two kinds that are equally frequent are the halves of one record
_MAX_CARD_VARIANT_RATIO = 0.9
_MAX_SMALL_ROW_FRACTION = 0.02  # such as a deleted reply; more are no rows but inner markup
_MIN_CHAIN_LENGTH = 4  # a layout also nests a few equal containers
_MIN_ROW_SIZE, _MAX_SCANNED_NODES = 8, 120
_MIN_LINKED_HEADING_FRACTION = 0.85


def merge_similar_rows(
    signatures: Signatures, slots: list[Slot], h1_ancestors: set[Node]
) -> list[Slot]:
    """Return `slots` with row variants, such as sticky topics, merged into the main repetition."""
    structured = [
        slot
        for slot in slots
        if slot.nodes[0].size >= MIN_RECORD_SIZE
        and not slot.is_key_value
        and slot.nodes[0] not in h1_ancestors
    ]
    main = max((s for s in structured if s.is_repeated), key=lambda s: len(s.nodes), default=None)
    if main is None or len(structured) == 1 or main.tag == "td":
        return slots
    classes = _find_inner_classes(signatures, main.nodes)
    variants = [
        s for s in structured if s is not main and _is_variant(signatures, s, main, classes)
    ]
    if not variants:
        return slots
    rows = {node for slot in (main, *variants) for node in slot.nodes}
    parents = sorted(
        {row.parent for row in rows if row.parent}, key=lambda n: (n.page_index, n.text_index)
    )
    merged = replace(main, nodes=[c for parent in parents for c in parent.children if c in rows])
    return [merged if slot is main else slot for slot in slots if slot not in variants]


def _is_variant(signatures: Signatures, slot: Slot, main: Slot, main_classes: set[str]) -> bool:
    row, main_row = slot.nodes[0], main.nodes[0]
    if slot.is_repeated and len(slot.nodes) >= _MAX_VARIANT_RATIO * len(main.nodes):
        return False
    if row.tag == "tr" and len(row.children) != len(main_row.children):
        return False
    if _is_interleaved_card(slot, main):
        return True
    if min(row.size, main_row.size) < _MIN_ROW_SIZE:
        return False
    names, main_names = signatures.get_classes(row), signatures.get_classes(main_row)
    if names and main_names and set(names).isdisjoint(main_names):
        return False
    classes = _find_inner_classes(signatures, slot.nodes)
    simpler, richer = sorted((len(classes), len(main_classes)))
    min_shared = max(_MIN_SIMPLER_OVERLAP * simpler, _MIN_RICHER_OVERLAP * richer)
    return simpler >= _MIN_INNER_CLASSES and len(classes & main_classes) >= min_shared


def _is_interleaved_card(slot: Slot, main: Slot) -> bool:
    """Return whether `slot` is among the rows of `main` and links like them, as a sale card is."""
    rows = set(main.nodes)
    parents = {row.parent for row in rows}
    nodes = take_sample(slot.nodes, 12)
    if len(slot.nodes) > _MAX_CARD_VARIANT_RATIO * len(rows) or any(
        n.parent not in parents for n in nodes
    ):
        return False
    link = find_majority_value(map(_describe_title_link, take_sample(main.nodes, 12)))
    return (
        link is not None
        and all(_describe_title_link(node) == link for node in nodes)
        # A featured item or a summary is always first or last; a variant is anywhere.
        and any(node.previous in rows and _has_later_sibling(node, rows) for node in nodes)
    )


def _describe_title_link(row: Node) -> tuple[str, ...] | None:
    """Return the markup and target of the longest page-specific link text in `row`."""
    nodes = islice(row.iter_subtree(), _MAX_SCANNED_NODES)
    links = [node for node in nodes if node.tag == "a" and node.variable_chars]
    link = max(links, key=lambda node: node.variable_chars, default=None)
    if link is None or link.parent is None:
        return None
    return (
        "" if row in (link, link.parent) else link.parent.tag,
        link.path_prefix,
        *link.classes[:1],
    )


def _has_later_sibling(node: Node, rows: set[Node]) -> bool:
    return node.parent is not None and any(
        c.previous is node and c in rows for c in node.parent.children
    )


def split_alternating_rows(signatures: Signatures, slot: Slot) -> list[Slot]:
    """Return `slot` as two slots if its rows alternate, as a post's header and body may."""
    sequences = (
        group_by_parent(slot.nodes) if slot.is_repeated and slot.tag in ("tr", "div") else []
    )
    if not sequences or slot.is_key_value or any(len(rows) % 2 for rows in sequences):
        return [slot]
    halves = [[row for rows in sequences for row in rows[start::2]] for start in (0, 1)]
    even, odd = (_find_inner_classes(signatures, half) for half in halves)
    are_different = even and odd and even.isdisjoint(odd)
    return [Slot(half, is_repeated=True) for half in halves] if are_different else [slot]


def _find_inner_classes(signatures: Signatures, rows: list[Node]) -> set[str]:
    """Return the leading class names that occur inside most `rows`."""
    sampled_rows = take_sample(rows)
    counts: Counter[str] = Counter()
    for row in sampled_rows:
        nodes = (node for node in islice(row.iter_subtree(), 1, _MAX_SCANNED_NODES) if node.classes)
        counts.update({classes[0] for classes in map(signatures.get_classes, nodes) if classes})
    return {name for name, count in counts.items() if count > len(sampled_rows) / 2}


def is_reply_chain(slot: Slot) -> bool:
    """Return whether the single nodes of `slot` start threads in which each row has one reply."""
    if slot.nodes[0].size < _MIN_CHAIN_LENGTH * MIN_RECORD_SIZE:
        return False
    return is_mostly_true(
        _count_chain_rows(node) >= _MIN_CHAIN_LENGTH for node in take_sample(slot.nodes)
    )


def _count_chain_rows(row: Node) -> int:
    """Return how many rows with the markup and texts of `row` are nested, from `row` down."""
    for count in range(1, _MIN_CHAIN_LENGTH):
        # A reply is a child of the row, or a child of the row's list of replies.
        nodes = (node for child in row.children[-2:] for node in (child, *child.children[:1]))
        reply = next(
            (
                n
                for n in nodes
                if n.tag == row.tag and n.classes[:1] == row.classes[:1] and n.text_count
            ),
            None,
        )
        if reply is None or row.text_count - reply.text_count < PAIR or row.leading_label:
            return count
        if not row.classes and row.children[0].tag != reply.children[0].tag:
            return count
        row = reply
    return _MIN_CHAIN_LENGTH


def find_nested_rows(signatures: Signatures, slot: Slot) -> tuple[list[Node], set[Node]]:
    """Return the rows of `slot` including nested ones, such as replies to comments.

    The second value holds the nested rows and their lists, which are no part of the outer row.
    """
    rows = _find_similar_descendants(signatures, slot)
    members = set(rows)
    nested = members - set(slot.nodes)
    small_count = sum(row.size < MIN_RECORD_SIZE for row in rows)
    if not nested or small_count > _MAX_SMALL_ROW_FRACTION * len(rows):
        return slot.nodes, set()
    return rows, nested | {
        ancestor
        for row in nested
        for ancestor in takewhile(lambda node: node not in members, row.iter_ancestors())
        if ancestor.first_text is row.first_text
    }


def _find_similar_descendants(signatures: Signatures, slot: Slot) -> list[Node]:
    sampled_rows = take_sample(slot.nodes, 12)
    if max(row.size for row in sampled_rows) < _MIN_ROW_SIZE:
        return []
    nodes = (node for row in slot.nodes for node in row.iter_subtree() if node.tag == slot.tag)
    counts = Counter(name for row in sampled_rows for name in signatures.get_classes(row))
    for name, count in counts.most_common(1):
        if count > SIMPLE_MAJORITY * len(sampled_rows):
            return [node for node in nodes if name in node.classes]
    if slot.tag != "li" and not is_reply_chain(slot):
        return []
    outline = Counter(map(_build_outline, sampled_rows)).most_common(1)[0][0]
    if len(outline) <= 1:
        return []
    return [n for n in nodes if compute_jaccard(outline, _build_outline(n)) > MIN_RECORD_SIMILARITY]


def _build_outline(row: Node) -> frozenset[str]:
    """Return the tags of the top two levels of `row`, without nested lists and rows."""
    children = [child for child in row.children if child.tag not in (TEXT, row.tag, *LIST_TAGS)]
    pairs = (f"{c.tag}>{n.tag}" for c in children for n in c.children[:6] if n.tag != TEXT)
    return frozenset((*(child.tag for child in children), *pairs))


def are_entry_headings(slot: Slot, parent_count: int) -> bool:
    """Return whether `slot` has headings that link to other pages, as in a flat listing."""
    if slot.tag not in HEADING_TAGS or len(slot.nodes) < 2 * parent_count:
        return False
    headings = take_sample(slot.nodes, 12)
    urls = (link.get("href") for heading in headings for link in heading.find_text_links()[:1])
    link_count = sum(bool(url) and "#" not in url for url in urls)
    return link_count > _MIN_LINKED_HEADING_FRACTION * len(headings)


def regroup_by_entry(signatures: Signatures, slots: list[Slot], headings: Slot) -> list[Slot]:
    """Return `slots` with the nodes between `headings` as repetitions, whatever their number."""
    starts = {nodes[0].parent: nodes[0].text_index for nodes in group_by_parent(headings.nodes)}
    result, entry_parts = [headings], list[Node]()
    for slot in slots:
        if slot is headings:
            continue
        if slot.tag == TEXT or not (slot.is_positional or slot.is_repeated):
            result.append(slot)
            continue
        later = {n for n in slot.nodes if n.parent in starts and n.text_index >= starts[n.parent]}
        entry_parts += later
        if (earlier := [n for n in slot.nodes if n not in later]) and has_distinct_parents(earlier):
            result.append(Slot(earlier, is_positional=True))
    entry_parts.sort(key=lambda node: (node.page_index, node.text_index, node.position))
    kinds = group_by(entry_parts, lambda node: (node.tag, *signatures.get_classes(node)[:1]))
    return result + [Slot(nodes, is_repeated=True) for nodes in kinds.values()]
