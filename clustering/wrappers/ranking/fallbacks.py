"""Complete a price or date from other markup where its own is absent, as on a sale page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, takewhile

from clustering.values.detection import detect_type
from clustering.wrappers.proposals.name_hints import is_old_price
from clustering.wrappers.proposals.types import FieldProposal, ScoredProposal
from clustering.wrappers.sample.counting import group_by, take_sample
from clustering.wrappers.sample.nodes import TEXT, Node
from clustering.wrappers.sample.slots import Slot
from clustering.wrappers.sample.texts import read_node_text

_MIN_COVERAGE = 0.3  # a rarer value is optional, and not a field with gaps
_MAX_ANCESTORS, _MAX_DEPTH = 3, 3  # from the value up to its container, and down from that
_MAX_CHILDREN, _MAX_VALUE_CHARS = 20, 40
_MAX_FALLBACKS = 2


def add_fallbacks(
    items: Sequence[ScoredProposal], scopes: Sequence[Node], slots: Mapping[Node, Slot]
) -> list[ScoredProposal]:
    """Return `items` with gaps in `scopes` filled, and without the proposals that filled them."""
    result = {item: item for item in items}
    scope_set = set(scopes)
    for item in sorted(items, key=lambda item: -len(item.proposal.values)):
        proposal = item.proposal
        if item not in result or not _has_gaps(proposal, len(scopes)):
            continue
        fallbacks = _propose_fallbacks(proposal, scope_set, slots)
        if not fallbacks:
            continue
        texts = {node.first_text for fallback in fallbacks for node in fallback.nodes}
        absorbed = [other for other in result if _reads_only(other.proposal, texts)]
        for other in absorbed:
            del result[other]
        values = {**proposal.values, **{s: v for f in fallbacks for s, v in f.values.items()}}
        completed = replace(proposal, values=values, fallbacks=fallbacks)
        score = max(other.score for other in (item, *absorbed))
        result[item] = replace(item, proposal=completed, score=score)
    return list(result.values())


def _has_gaps(proposal: FieldProposal, scope_count: int) -> bool:
    return (
        proposal.type in ("price", "date")
        and proposal.is_visible
        and _MIN_COVERAGE * scope_count <= len(proposal.values) < scope_count
        and not (
            proposal.many or proposal.pattern or proposal.continuation or proposal.is_in_record
        )
        # A label such as "You save" or "Updated" means that the value itself is optional.
        and not (
            proposal.has_explicit_label and proposal.label.strip(":： ").casefold() != proposal.type
        )
        and not is_old_price(proposal.nodes[0])
    )


def _reads_only(proposal: FieldProposal, texts: set[Node | None]) -> bool:
    return proposal.is_visible and all(node.first_text in texts for node in proposal.nodes)


def _find_scope(node: Node, scopes: set[Node]) -> Node | None:
    return next((n for n in (node, *node.iter_ancestors()) if n in scopes), None)


def _propose_fallbacks(
    proposal: FieldProposal, scopes: set[Node], slots: Mapping[Node, Slot]
) -> tuple[FieldProposal, ...]:
    """Return proposals for the values of the same type that replace `proposal` in some scopes."""
    replacements: dict[Node, Node] = {}
    for container in _iter_containers(proposal.nodes[0], scopes, slots):
        scope = _find_scope(container, scopes)
        if scope is None or scope in proposal.values or scope in replacements:
            continue
        candidates = [
            node
            for node in _iter_typed_nodes(container, proposal.type, _MAX_DEPTH)
            if not is_old_price(node) and not _occurs_beside(proposal, slots.get(node), scopes)
        ]
        if len(candidates) == 1:
            replacements[scope] = candidates[0]
    kinds = group_by(replacements, lambda scope: _get_markup_key(replacements[scope]))
    return tuple(
        FieldProposal(
            {scope: (read_node_text(replacements[scope]),) for scope in group},
            [replacements[scope] for scope in group],
            type=proposal.type,
            prefix=proposal.prefix,
            suffix=proposal.suffix,
        )
        for group in sorted(kinds.values(), key=len, reverse=True)[:_MAX_FALLBACKS]
    )


def _iter_containers(node: Node, scopes: set[Node], slots: Mapping[Node, Slot]) -> Iterator[Node]:
    """Yield the counterparts, in all scopes, of the nearest ancestors of `node`."""
    ancestors = takewhile(lambda ancestor: ancestor.tag != "body", node.iter_ancestors())
    for ancestor in islice(ancestors, _MAX_ANCESTORS):
        yield from slots[ancestor].nodes if ancestor in slots else ()
        if ancestor in scopes:
            return


def _iter_typed_nodes(container: Node, field_type: str, depth: int) -> Iterator[Node]:
    """Yield the outermost nodes in `container` that hold just one value of `field_type`."""
    for node in container.children[:_MAX_CHILDREN]:
        is_short = node.text_count == 1 and node.char_count <= _MAX_VALUE_CHARS
        if is_short and not node.is_link and detect_type([read_node_text(node)]) == field_type:
            yield node
        elif node.tag != TEXT and depth > 1:
            yield from _iter_typed_nodes(node, field_type, depth - 1)


def _occurs_beside(proposal: FieldProposal, slot: Slot | None, scopes: set[Node]) -> bool:
    """Return whether `slot` is another field, which some scope has together with `proposal`."""
    if slot is None or proposal.nodes[0].is_within(set(slot.nodes)):
        return False
    return any(_find_scope(node, scopes) in proposal.values for node in take_sample(slot.nodes, 24))


def _get_markup_key(node: Node) -> tuple[object, ...]:
    return tuple((n.tag, n.classes[:1]) for n in node.get_ancestors_or_self(2))
