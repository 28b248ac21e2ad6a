"""Give siblings with a label a slot for each label, as in a table of key-value rows."""

from clustering.wrappers.alignment.signatures import Signatures
from clustering.wrappers.sample.counting import group_by
from clustering.wrappers.sample.nodes import (
    PAIR,
    TEXT,
    Node,
    count_parents,
    group_by_parent,
    has_distinct_parents,
)
from clustering.wrappers.sample.slots import Slot
from clustering.wrappers.sample.tables import are_wide_rows
from clustering.wrappers.sample.vocabulary import split_words

_PARENTS_PER_OCCURRENCE = 15  # a key occurs in at least one of this many parents
_MIN_UNIQUE_FRACTION = 0.85  # and nearly always once per parent
_MIN_CONSTANT_KEY_FRACTION = 0.4  # of the parents, for an unmarked key whose value is constant
_MAX_VALUE_TEXTS = 6  # with more, a block holds several values and its first label is not its key
# A table with more keys, or with a larger fraction of rare ones, is also read as key-value rows.
_MAX_KEYS, _MAX_RARE_KEY_FRACTION = 16, 1 / 6


def partition_by_label(
    signatures: Signatures, nodes: list[Node], min_support: int
) -> tuple[list[Slot], list[Node]]:
    """Return a slot for each label that `min_support` of `nodes` have, and the other nodes."""
    parent_count = count_parents(nodes)
    min_count = max(min_support, parent_count // _PARENTS_PER_OCCURRENCE)
    groups = [
        group
        for key, group in group_by(nodes, _get_label_key).items()
        if key and len(group) >= min_count and _is_keyed(signatures, group, nodes, parent_count)
    ]
    if not groups or are_wide_rows(nodes):
        return [], nodes
    labelled = {node for group in groups for node in group}
    others = [node for node in nodes if node not in labelled]
    slots = []
    for group in groups:
        heads = [siblings[0] for siblings in group_by_parent(group)]
        items = _add_list_items(signatures, heads, others)
        slots.append(Slot(items, is_repeated=not has_distinct_parents(items)))
        labelled.update(items)
    others = [node for node in others if node not in labelled]
    if nodes[0].tag == "li" and len(others) > 2 * len(labelled):
        return slots, nodes  # a list in which a few items also have a label
    is_table = nodes[0].tag == "tr" and len(labelled) > len(others)
    if is_table and all(node.leading_label for node in labelled):
        rare_count = sum(bool(node.variable_chars) for node in others)
        has_open_keys = rare_count > _MAX_RARE_KEY_FRACTION * len(nodes) or len(groups) > _MAX_KEYS
        pairs = [node for node in nodes if len(node.children) == PAIR]
        if has_open_keys and len(pairs) > len(nodes) / 2:
            return [*slots, Slot(pairs, is_repeated=True, is_key_value=True)], []
    return slots, others


def _get_label_key(node: Node) -> str:
    if node.is_label:
        return ""
    leading, preceding = node.leading_label, node.preceding_label
    if preceding and (node.tag in (TEXT, "dd", "td") or not leading):
        return "after " + preceding.rstrip(":： ")
    if node.text_count == PAIR and not leading and (caption := node.children[0].caption):
        return "before " + caption.first_string
    return leading.rstrip(":： ")


def _is_keyed(
    signatures: Signatures, group: list[Node], siblings: list[Node], parent_count: int
) -> bool:
    """Return whether the label of `group` identifies its role better than its classes do."""
    node = group[0]
    if node.text_count == PAIR and node.children[0].caption:
        return has_distinct_parents(group)
    if count_parents(group) < _MIN_UNIQUE_FRACTION * len(group):
        return False
    # A title with a colon that two listings share is no label.
    is_marked = node.preceding_label or node.starts_with_label
    is_frequent = len(group) > _MIN_CONSTANT_KEY_FRACTION * parent_count
    if not (is_marked or is_frequent or len({member.digest for member in group}) > 1):
        return False
    for name in _list_overriding_classes(signatures, node):
        same_class = [sibling for sibling in siblings if name in sibling.classes]
        if len(same_class) > len(group) and has_distinct_parents(same_class):
            return False
    return True


def _list_overriding_classes(signatures: Signatures, node: Node) -> list[str]:
    """Return the classes that identify `node` despite its label, as on a "Sold out" card."""
    classes = signatures.get_classes(node)
    label = node.previous if node.preceding_label else node
    if not label or not label.starts_with_explicit_label:
        return classes
    if node.preceding_label:  # a price is the price, with or without "On sale:" before it
        return [name for name in classes if "price" in split_words(name)]
    # A table of values is that table, whichever value comes first.
    return classes if node.tag in ("table", "dl") or node.text_count > _MAX_VALUE_TEXTS else []


def _add_list_items(signatures: Signatures, heads: list[Node], others: list[Node]) -> list[Node]:
    """Return `heads` with the similar `others` that follow: only the first tag has "Tags:"."""
    if heads[0].tag in (TEXT, "td") or not heads[0].preceding_label or heads[0].leading_label:
        return heads
    successors = {node.previous: node for node in others if not node.is_label}
    items = []
    for head in heads:
        items.append(head)
        while (node := successors.get(items[-1])) and _continues_list(signatures, node, head):
            items.append(node)
    return items


def _continues_list(signatures: Signatures, node: Node, head: Node) -> bool:
    return (
        signatures.get_classes(node)[:1] == signatures.get_classes(head)[:1]
        and not node.leading_label
        and (node.tag != "a" or node.path_prefix == head.path_prefix)
    )
