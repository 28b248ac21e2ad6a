"""Add the long texts that alignment misses: a body of free-form blocks, a shared description."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median

from clustering.wrappers.alignment.signatures import MIN_RICH_TEXT_CHARS
from clustering.wrappers.proposals.types import FieldProposal, ScoredProposal
from clustering.wrappers.sample.counting import CLEAR_MAJORITY, NEARLY_ALL
from clustering.wrappers.sample.nodes import DOCUMENT, TEXT, Node, sum_content_chars
from clustering.wrappers.sample.regions import Regions
from clustering.wrappers.sample.slots import Slot
from clustering.wrappers.sample.texts import read_node_text

# A body is added if the fields and rows miss this fraction of the sentences, or twice this
# fraction if a field already is rich text.
_MIN_MISSED_FRACTION = 0.35
# A page with more fields is a data sheet, and its remaining text is advertising.
_MAX_VISIBLE_FIELDS = 10
_MIN_SENTENCE_CHARS = 51


def add_missing_body(
    regions: Regions, root: Slot, ranked: Sequence[ScoredProposal], rows: Collection[Node]
) -> Sequence[ScoredProposal]:
    """Return `ranked` with a body in place of its fragments, if it and `rows` miss much text."""
    missed = _find_missed_sentences(regions, [item.proposal for item in ranked], rows)
    if not missed:
        return ranked
    nodes = _find_innermost_slot(root, missed).nodes
    containers = set(nodes)
    contains_rows = any(not containers.isdisjoint(row.iter_ancestors()) for row in rows)
    if nodes[0].tag in (DOCUMENT, "html", "body") or contains_rows:
        return ranked
    values = {regions.sample.roots[node.page_index]: (read_node_text(node),) for node in nodes}
    body = FieldProposal(values, nodes, type="rich_text", declared_name="body")
    kept = [item for item in ranked if not _is_fragment(item.proposal, containers)]
    score = max((item.score for item in kept if not item.proposal.is_title), default=0) + 1
    return sorted([*kept, ScoredProposal(body, score)], key=lambda item: -item.score)


def add_missing_description(
    regions: Regions, ranked: Sequence[ScoredProposal], rows: Collection[Node]
) -> Sequence[ScoredProposal]:
    """Return `ranked` with the element that is named as a description, if no field reads it.

    A text that many pages share, such as that of a product line, aligns as template text.
    """
    proposals = [item.proposal for item in ranked if item.proposal.is_visible]
    if any(proposal.type == "rich_text" for proposal in proposals):
        return ranked
    covered = {*rows, *(node for proposal in proposals for node in proposal.nodes)}
    sample = regions.sample
    matches = (_find_description(nodes, regions, covered) for nodes in sample.pages)
    nodes = list(filter(None, matches))
    if len(nodes) <= CLEAR_MAJORITY * len(sample):
        return ranked
    values = {sample.roots[node.page_index]: (read_node_text(node),) for node in nodes}
    proposal = FieldProposal(values, nodes, type="rich_text", declared_name="description")
    score = median(item.score for item in ranked) if ranked else 0
    return sorted([*ranked, ScoredProposal(proposal, score)], key=lambda item: -item.score)


def _find_description(page_nodes: list[Node], regions: Regions, covered: set[Node]) -> Node | None:
    for node in page_nodes:
        if node.char_count < MIN_RICH_TEXT_CHARS or node.tag in (TEXT, DOCUMENT, "html", "body"):
            continue
        is_named = "description" in node.name_words or node.get("itemprop") == "description"
        if is_named and not regions.is_boilerplate(node) and not node.is_within(covered):
            return _unwrap_text(node) if covered.isdisjoint(node.iter_subtree()) else None
    return None


def _unwrap_text(node: Node) -> Node:
    """Return the innermost `div` with nearly all the text of `node`, which omits its heading."""
    min_chars = NEARLY_ALL * node.char_count
    while inner := next(
        (c for c in node.children if c.tag == "div" and c.char_count >= min_chars), None
    ):
        node = inner
    return node


def _find_missed_sentences(
    regions: Regions, proposals: list[FieldProposal], rows: Collection[Node]
) -> list[Node]:
    """Return the long content texts that nothing reads, if there are enough for a body."""
    sample = regions.sample
    visible = [proposal for proposal in proposals if proposal.is_visible]
    if len(visible) > _MAX_VISIBLE_FIELDS:
        return []
    # An unlabelled value that only some pages have is a fragment of the body.
    fields = [
        proposal
        for proposal in visible
        if proposal.has_explicit_label
        or "description" in proposal.nodes[0].name_words
        or len(proposal.values) > CLEAR_MAJORITY * len(sample)
    ]
    covered = {*rows, *(node for field in fields for node in field.nodes)}
    sentences = [
        node
        for nodes in sample.pages
        for node in nodes
        if node.content_chars >= _MIN_SENTENCE_CHARS and node.tag == TEXT
    ]
    missed = [
        node
        for node in sentences
        if not (
            node.is_within(covered) or regions.is_boilerplate(node) or regions.is_secondary(node)
        )
    ]
    min_fraction = _MIN_MISSED_FRACTION * (1 + any(field.type == "rich_text" for field in fields))
    min_chars = max(min_fraction * sum_content_chars(sentences), MIN_RICH_TEXT_CHARS * len(sample))
    return missed if sum_content_chars(missed) >= min_chars else []


def _is_fragment(proposal: FieldProposal, containers: set[Node]) -> bool:
    if proposal.is_title or proposal.has_explicit_label or not proposal.nodes:
        return False
    is_inside = not containers.isdisjoint(proposal.nodes[0].iter_ancestors())
    return is_inside and proposal.type not in ("date", "price", "image")


def _find_innermost_slot(slot: Slot, texts: list[Node]) -> Slot:
    """Return the deepest single slot under `slot` that contains nearly all of `texts`."""
    char_counts: Counter[Node] = Counter()
    for text in texts:
        char_counts.update(dict.fromkeys(text.iter_ancestors(), text.content_chars))
    min_chars = NEARLY_ALL * sum_content_chars(texts)
    while True:
        children = (child for child in slot.children if not child.is_repeated)
        inner = next(
            (c for c in children if sum(char_counts[n] for n in c.nodes) >= min_chars), None
        )
        if inner is None:
            return slot
        slot = inner
