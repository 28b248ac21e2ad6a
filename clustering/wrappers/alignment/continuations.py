"""Detect records that span several siblings, such as a `dt` and its `dd`."""

from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from clustering.dom.tags import HEADING_TAGS, LIST_TAGS
from clustering.wrappers.sample.counting import (
    CLEAR_MAJORITY,
    NEARLY_ALL,
    find_majority_value,
    take_sample,
)
from clustering.wrappers.sample.nodes import PAIR, TEXT, Node, group_by_parent
from clustering.wrappers.sample.slots import Slot
from clustering.wrappers.sample.steps import build_tag_step

_MAX_REPEATED_SLOTS = 9
_MAX_DISTANCE_AFTER_HEADING, _MAX_DISTANCE = 6, 2  # in siblings
_MAX_DISTINCT_DISTANCES = 3
_MAX_PARAGRAPHS_PER_HEADING = 3


@dataclass(frozen=True, eq=False)
class Continuation:
    """One further element of each record."""

    rows: dict[Node, Node]  # from that element to the first element of its record
    xpath: str  # relative to the first element


def find_continuations(slots: list[Slot]) -> dict[Slot, dict[Slot, Continuation]]:
    """Return, for each of the repeated `slots` that starts records, the slots that continue it."""
    result: dict[Slot, dict[Slot, Continuation]] = {}
    if not 1 < len(slots) <= _MAX_REPEATED_SLOTS:
        return result
    pending = sorted(slots, key=_compute_mean_start)
    while pending:
        head = pending.pop(0)
        for follower in list(pending):
            if _may_continue(head.nodes, follower.nodes) and (
                continuation := _match_followers(head.nodes, follower.nodes)
            ):
                result.setdefault(head, {})[follower] = continuation
                pending.remove(follower)
    return result


def _compute_mean_start(slot: Slot) -> float:
    return fmean([siblings[0].text_index for siblings in group_by_parent(slot.nodes)])


def _may_continue(heads: list[Node], followers: list[Node]) -> bool:
    head, follower = heads[0], followers[0]
    max_count = len(heads) * (_MAX_PARAGRAPHS_PER_HEADING if head.tag in HEADING_TAGS else 1)
    if not len(heads) / 2 <= len(followers) <= max_count or TEXT in (head.tag, follower.tag):
        return False
    is_record_list = follower.tag in LIST_TAGS and any(
        item.text_count > PAIR for item in follower.children[:1]
    )
    return not is_record_list and all(node.text_count for node in take_sample(heads, 4))


def _match_followers(heads: list[Node], followers: list[Node]) -> Continuation | None:
    heads_by_element = {head.element: head for head in heads}
    matches: dict[Node, tuple[Node, int]] = {}
    for follower in followers:
        siblings = follower.element.itersiblings("*", preceding=True)
        for distance, sibling in enumerate(islice(siblings, _MAX_DISTANCE_AFTER_HEADING), 1):
            if sibling in heads_by_element:
                matches.setdefault(heads_by_element[sibling], (follower, distance))
                break
    is_heading = heads[0].tag in HEADING_TAGS
    min_fraction = CLEAR_MAJORITY if is_heading else NEARLY_ALL
    if len(matches) < min(len(followers), len(heads)) * min_fraction:
        return None
    # Testing the tag keeps a record that lacks this element from taking the next record's.
    test = f"self::{build_tag_step(followers[0].tag).xpath}"
    majority = find_majority_value(distance for _, distance in matches.values())
    if majority and (majority <= _MAX_DISTANCE or is_heading):
        distances, xpath = [majority], f"following-sibling::*[{majority}]/{test}"
    elif is_heading and heads[0].tag != followers[0].tag:
        # Each distance is spelled out, because a search of later siblings takes quadratic time.
        distances = sorted({distance for _, distance in matches.values()})[:_MAX_DISTINCT_DISTANCES]
        skip = f"following-sibling::*[1]/self::*[not(self::{heads[0].tag})]/"
        paths = (f"{skip * (distance - 1)}following-sibling::*[1]/{test}" for distance in distances)
        xpath = f"({' | '.join(paths)})"
    else:
        return None
    rows = {node: head for head, (node, distance) in matches.items() if distance in distances}
    return Continuation(rows, xpath)
