"""Align the pages of a sample into one tree of slots, top down."""

from clustering.wrappers.alignment.anchors import find_anchored_groups
from clustering.wrappers.alignment.repeats import (
    are_entry_headings,
    find_nested_rows,
    is_reply_chain,
    merge_similar_rows,
    regroup_by_entry,
    split_alternating_rows,
)
from clustering.wrappers.alignment.rich_text import (
    are_inline_facts,
    are_sectioned_articles,
    is_rich_text_slot,
    is_template_part,
)
from clustering.wrappers.alignment.siblings import SiblingPartitioner
from clustering.wrappers.alignment.signatures import Signatures, contains_rich_text
from clustering.wrappers.sample.counting import SIMPLE_MAJORITY, group_by
from clustering.wrappers.sample.nodes import Node, count_pages
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.slots import Slot

# A subtree this large that is identical on all pages is boilerplate, and is not aligned further.
MIN_CONSTANT_SUBTREE_SIZE = 13


def align_trees(sample: Sample) -> Slot:
    """Return the root slot. Slots that only a name or label unites are further children of it."""
    root = Slot(list(sample.roots))
    aligner = _Aligner(sample)
    aligner.align_children(root)
    slots_by_node = root.index_nodes()
    for nodes in find_anchored_groups(sample):
        if _needs_own_slot(nodes, slots_by_node, len(sample)):
            slot = Slot(nodes, is_repeated=count_pages(nodes) < len(nodes))
            aligner.align_children(slot)
            root.children.append(slot)
    return root


def _needs_own_slot(nodes: list[Node], slots_by_node: dict[Node, Slot], sample_size: int) -> bool:
    ancestors = [slots_by_node[n] for n in nodes[0].iter_ancestors() if n in slots_by_node]
    is_rare = count_pages(nodes) < SIMPLE_MAJORITY * sample_size
    if is_rare and any(slot.is_repeated for slot in ancestors):
        return False
    if any(slot.is_rich_text for slot in ancestors) and not are_inline_facts(nodes):
        return False
    slot = slots_by_node.get(nodes[0])
    return (
        slot is None
        or (slot.is_repeated and len(nodes) < len(slot.nodes))
        or any(slots_by_node.get(node) is not slot for node in nodes)
    )


class _Aligner:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._signatures = Signatures(sample)
        self._partitioner = SiblingPartitioner(sample, self._signatures)
        self._hoisted_nodes: set[Node] = set()

    def align_children(self, slot: Slot) -> None:
        """Build the subtree of `slot`."""
        nodes = slot.nodes
        is_large = len(nodes) > 1 and nodes[0].size >= MIN_CONSTANT_SUBTREE_SIZE
        if is_large and len({node.digest for node in nodes}) == 1:
            return
        slot.children = self._partition_children(nodes)
        # The text of a row must not include the replies that are nested in it.
        if not slot.is_repeated or all(self._hoisted_nodes.isdisjoint(n.children) for n in nodes):
            self._detect_rich_text(slot)
        min_support = self._sample.min_support
        slot.children = [child for child in slot.children if len(child.nodes) >= min_support]
        slot.children.sort(key=_compute_mean_offset)
        for child in slot.children:
            child.is_repeated = child.is_repeated or is_reply_chain(child)
            if child.is_repeated and not child.is_key_value:
                child.nodes, hoisted_nodes = find_nested_rows(self._signatures, child)
                self._hoisted_nodes |= hoisted_nodes
            self.align_children(child)

    def _partition_children(self, parents: list[Node]) -> list[Slot]:
        children = (
            child
            for parent in parents
            for child in parent.children
            if child.tag != "br" and child not in self._hoisted_nodes
        )
        slots = []
        for nodes in group_by(children, lambda node: node.tag).values():
            parts = self._partitioner.partition_nodes(nodes, len(parents))
            for part in merge_similar_rows(self._signatures, parts, self._partitioner.h1_ancestors):
                slots += split_alternating_rows(self._signatures, part)
        return slots

    def _detect_rich_text(self, slot: Slot) -> None:
        """Set `slot.is_rich_text`. Rich text keeps only the children that the template made."""
        children, parent_count = slot.children, len(slot.nodes)
        if headings := next((c for c in children if are_entry_headings(c, parent_count)), None):
            slot.children = regroup_by_entry(self._signatures, children, headings)
            return
        if are_sectioned_articles(slot.nodes):
            children = [c for c in children if not any(map(contains_rich_text, c.nodes))]
        elif not is_rich_text_slot(self._signatures, slot):
            return
        slot.is_rich_text = True
        slot.children = [
            child
            for child in children
            if is_template_part(self._signatures, child, parent_count)
            and child.tag not in ("figure", "pre")
        ]


def _compute_mean_offset(slot: Slot) -> float:
    offsets = (n.text_index - (n.parent.text_index if n.parent else 0) for n in slot.nodes)
    return sum(offsets) / len(slot.nodes)
