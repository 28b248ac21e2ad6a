"""Merge proposals that are one field with different markup on different pages or rows."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import takewhile

from clustering.dom.tags import CELL_TAGS
from clustering.wrappers.proposals.name_hints import is_old_price
from clustering.wrappers.proposals.types import FieldProposal, ScoredProposal
from clustering.wrappers.ranking.duplicates import build_label_key
from clustering.wrappers.sample.counting import (
    SIMPLE_MAJORITY,
    find_majority_value,
    group_by,
    take_sample,
)
from clustering.wrappers.sample.nodes import PAIR, TEXT, Node

# Columns with no class in common are variants only if together they fill this fraction of the
# rows. Lower would merge two optional cells that no sampled row happens to have together.
_MIN_JOINT_COVERAGE = 0.95
_MAX_ALTERNATIVES = 2  # more would make the selector unreadable


def merge_label_variants(
    items: Sequence[ScoredProposal], score_proposal: Callable[[FieldProposal], float | None]
) -> list[ScoredProposal]:
    """Return `items` with those merged that have one label and no page in common."""
    merged = dict(enumerate(items))
    leaders: dict[Hashable, list[int]] = {}
    for index, item in sorted(merged.items(), key=lambda pair: -len(pair[1].proposal.values)):
        proposal = item.proposal
        is_eligible = proposal.nodes and not proposal.is_in_record and build_label_key(proposal)
        if not is_eligible or (item.score < 0 and not proposal.has_explicit_label):
            continue
        indices = leaders.setdefault(
            (build_label_key(proposal), proposal.type, proposal.attribute), []
        )
        target = next((i for i in indices if _can_add_variant(merged[i].proposal, proposal)), None)
        if target is None or (
            proposal.prefix and merged[target].proposal.prefix not in ("", proposal.prefix)
        ):
            indices.append(index)
            continue
        leader = add_alternative(merged[target].proposal, proposal)
        scores = (merged[target].score, score_proposal(leader))
        merged[target] = ScoredProposal(leader, max(s for s in scores if s is not None))
        del merged[index]
    return list(merged.values())


def add_alternative(leader: FieldProposal, variant: FieldProposal) -> FieldProposal:
    """Return `leader` with `variant` as a further source of its values."""
    return replace(
        leader,
        alternatives=(*leader.alternatives, variant),
        values={**leader.values, **variant.values},
        many=leader.many or variant.many,
        prefix=leader.prefix or variant.prefix,
    )


def _can_add_variant(leader: FieldProposal, variant: FieldProposal) -> bool:
    has_room = len(leader.alternatives) < _MAX_ALTERNATIVES
    return has_room and leader.values.keys().isdisjoint(variant.values)


def merge_column_variants(columns: list[FieldProposal], rows: set[Node]) -> list[FieldProposal]:
    """Return `columns` with those merged that are the same cell in different `rows`."""
    merged = dict(enumerate(columns))
    leaders: dict[Hashable, list[int]] = {}
    for index, column in sorted(merged.items(), key=lambda pair: -len(pair[1].values)):
        if (key := _build_cell_key(column, rows)) is None:
            continue
        indices = leaders.setdefault(key, [])
        target = next((i for i in indices if _is_same_cell(merged[i], column, len(rows))), None)
        if target is None:
            indices.append(index)
            continue
        leader, node = merged[target], column.nodes[0]
        is_named = (column.has_explicit_label and column.label) or node.classes
        if is_named and _get_node_kind(node) == _get_node_kind(leader.nodes[0]):
            # One selector matches both.
            values = {**leader.values, **column.values}
            merged[target] = replace(leader, nodes=[*leader.nodes, *column.nodes], values=values)
        else:
            merged[target] = add_alternative(leader, column)
        del merged[index]
    return list(merged.values())


def merge_page_variants(
    proposals: Sequence[FieldProposal], roots: Sequence[Node]
) -> list[FieldProposal]:
    """Return `proposals` with two texts merged if each page has one of them in one position."""
    merged = dict(enumerate(proposals))
    scopes = set(roots)
    indices = (
        index
        for index, p in merged.items()
        if p.is_visible
        and p.nodes[0].classes
        and p.type == "text"
        and not (p.label or p.is_in_record or p.inner_step)
    )
    for key, group in group_by(indices, lambda i: _build_cell_key(merged[i], scopes)).items():
        if key is None or len(group) != PAIR:
            continue
        target, source = sorted(group, key=lambda index: -len(merged[index].values))
        leader, variant = merged[target], merged[source]
        is_complete = len(leader.values) + len(variant.values) == len(roots)
        if is_complete and _can_add_variant(leader, variant):
            merged[target] = add_alternative(leader, merged.pop(source))
    return list(merged.values())


def _build_cell_key(column: FieldProposal, rows: set[Node]) -> Hashable:
    """Return a key that variants of the partial `column` share, or None if it can have none."""
    is_partial = column.nodes and len(column.values) < len(rows)
    if not is_partial or column.continuation or column.many or column.nodes[0].tag == TEXT:
        return None
    paths = (_describe_path(node, rows) for node in take_sample(column.nodes))
    is_labelled = column.has_explicit_label and column.label
    location = column.label if is_labelled else find_majority_value(paths, SIMPLE_MAJORITY)
    is_old = column.type == "price" and is_old_price(column.nodes[0])
    source = (column.type, column.attribute, column.label, column.is_composite, is_old)
    return (location, source, column.prefix, column.suffix, column.pattern) if location else None


def _describe_path(node: Node, rows: set[Node]) -> tuple[Hashable, ...]:
    """Return the steps from `node` up to its row, each with its column or previous sibling."""
    return tuple(
        (
            None if step is node else step.tag,
            step.position
            if step.tag in CELL_TAGS
            else step.previous and _get_node_kind(step.previous),
        )
        for step in takewhile(lambda ancestor: ancestor not in rows, node.get_ancestors_or_self(8))
    )


def _get_node_kind(node: Node) -> tuple[str, ...]:
    return (node.tag, *node.classes[:1])


def _is_same_cell(leader: FieldProposal, column: FieldProposal, row_count: int) -> bool:
    share_class = not set(column.nodes[0].classes).isdisjoint(leader.nodes[0].classes)
    fill_rows = len(column.values) + len(leader.values) >= _MIN_JOINT_COVERAGE * row_count
    return _can_add_variant(leader, column) and (share_class or fill_rows)
