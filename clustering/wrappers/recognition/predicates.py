"""Collect the page predicates of a sample: the XPaths that a wrapper's tests are chosen from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple

from clustering.wrappers.model import Novelty
from clustering.wrappers.recognition.thresholds import learn_known_names
from clustering.wrappers.sample.counting import CLEAR_MAJORITY, group_by, take_sample
from clustering.wrappers.sample.nodes import TEXT, Node
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.steps import build_class_test, quote_literal
from clustering.wrappers.sample.vocabulary import is_generated_name

_is_name = re.compile(r"[^\W\d][\w-]*").fullmatch
_is_tag = re.compile(r"[a-z][a-z0-9-]*").fullmatch
_KEY_ATTRIBUTES = {"meta": ("property", "http-equiv"), "input": ("name",), "link": ("rel",)}
# Authors choose formatting tags, and a browser inserts `tbody`.
_IGNORED_TAGS = frozenset({"b", "i", "em", "strong", "br", "code", "sup", "sub", "u", "tbody"})
# A listing has no more of these than a detail page has.
_PAGE_LEVEL_PATHS = ("//body", "//link", "//meta")

# A higher cost means less reliable. A path of tags breaks when a wrapper element is added.
_LABEL_COST, _TAG_COST, _CHILD_COST, _GRANDCHILD_COST, _GENERATED_NAME_COST = 0.3, 0.5, 1.5, 1.7, 1
# Added for the page layout, which other templates share, and for elements away from the data.
_LAYOUT_COST, _UNRELATED_COST = 1.0, 2.0


@dataclass(frozen=True)
class SamplePredicates:
    page_count: int
    page_masks: dict[str, int]  # for each XPath, a bit for each page on which it matches
    costs: dict[str, float]
    single_matches: tuple[str, ...]  # XPaths near the data that match once, unlike in a listing
    classes: str  # the template's class names
    novelty: Novelty


class _ElementKey(NamedTuple):
    """All that predicates are built from. Most elements share their key with many others."""

    tag: str
    classes: str
    identifier: str
    attribute: tuple[str, str] | None
    label: str
    parent_tag: str
    parent_class: str
    grandparent_tag: str


_RawKey = tuple[Any, ...]


def collect_predicates(sample: Sample, data_nodes: Iterable[Sequence[Node]]) -> SamplePredicates:
    """Return the predicates of `sample`. Those on the paths to `data_nodes` cost least."""
    data_paths: set[Node] = set()
    for nodes in data_nodes:
        for node in take_sample(nodes, 8):
            data_paths.update((node, node.previous or node), node.iter_ancestors())
    key_masks, key_costs, repeated_keys = _index_elements(sample, data_paths)
    masks: dict[str, int] = {}
    costs: dict[str, float] = {}
    repeated = set()
    for key, mask in key_masks.items():
        for xpath, cost in _iter_predicates(_ElementKey(*key)):
            if key in repeated_keys or masks.get(xpath, 0) & mask:
                repeated.add(xpath)
            masks[xpath] = masks.get(xpath, 0) | mask
            costs[xpath] = min(cost + key_costs[key], costs.get(xpath, inf))
    single_matches = sorted(
        xpath
        for xpath, cost in costs.items()
        if cost < _LAYOUT_COST and xpath not in repeated and not xpath.startswith(_PAGE_LEVEL_PATHS)
    )
    return SamplePredicates(
        len(sample), masks, costs, tuple(single_matches), *learn_known_names(sample)
    )


def _index_elements(
    sample: Sample, data_paths: set[Node]
) -> tuple[dict[_RawKey, int], dict[_RawKey, float], set[_RawKey]]:
    """Return each key's page mask and location cost, and the keys that repeat within a page."""
    masks: dict[_RawKey, int] = {}
    costs: dict[_RawKey, float] = {}
    repeated = set()
    for page_index, (root, *nodes) in enumerate(sample.pages):
        max_texts = CLEAR_MAJORITY * root.text_count
        for key, group in group_by([n for n in nodes if n.tag != TEXT], _build_element_key).items():
            masks[key] = masks.get(key, 0) | 1 << page_index
            cost = _compute_location_cost(group, data_paths, max_texts)
            costs[key] = min(cost, costs.get(key, cost))
            if len(group) > 1:
                repeated.add(key)
    return masks, costs, repeated


def _compute_location_cost(nodes: list[Node], data_paths: set[Node], max_texts: float) -> float:
    """Return the lowest cost among `nodes`. One with more than `max_texts` is the page layout."""
    cost = _UNRELATED_COST
    for node in nodes:
        is_layout = node.text_count > max_texts and node.tag != "body"
        if node in data_paths and not is_layout:
            return 0
        if node in data_paths or node.tag == "body" or (node.content_chars and not is_layout):
            cost = _LAYOUT_COST
    return cost


def _build_element_key(node: Node) -> _RawKey:
    """Return the attributes of `_ElementKey` for `node`."""
    element, parent = node.element, node.parent or node
    attribute = None
    for name in _KEY_ATTRIBUTES.get(node.tag, ()):
        if value := element.get(name):
            attribute = name, value
    is_label = node.is_label and node.has_only_text and not node.is_link
    # A plain tuple is several times faster to build, and few keys are distinct.
    return (
        node.tag,
        element.get("class") or "",
        element.get("id") or "",
        attribute,
        element.text or "" if is_label else "",
        parent.tag,
        parent.classes[0] if parent.classes else "",
        parent.parent.tag if parent.parent else "",
    )


def _iter_predicates(key: _ElementKey) -> Iterator[tuple[str, float]]:
    tag = key.tag
    if not _is_tag(tag) or tag in _IGNORED_TAGS:
        return
    yield f"//{tag}", _TAG_COST
    for name in filter(_is_name, key.classes.split()):
        yield f"//{tag}[{build_class_test(name)}]", _GENERATED_NAME_COST * is_generated_name(name)
    if _is_name(name := key.identifier):
        yield f'//{tag}[@id="{name}"]', _GENERATED_NAME_COST * is_generated_name(name)
    if key.attribute and key.attribute[1].isprintable():
        yield f"//{tag}[@{key.attribute[0]}={quote_literal(key.attribute[1])}]", _LABEL_COST
    if (text := " ".join(key.label.split())) and "\xa0" not in key.label and text.isprintable():
        yield f"//{tag}[normalize-space()={quote_literal(text)}]", _LABEL_COST
    # No path crosses the position at which a browser inserts `tbody`.
    if not key.classes and _is_tag(key.parent_tag) and "tr" not in (tag, key.parent_tag):
        if _is_name(key.parent_class):
            yield f"//{key.parent_tag}[{build_class_test(key.parent_class)}]/{tag}", _CHILD_COST
        elif _is_tag(key.grandparent_tag):
            yield f"//{key.grandparent_tag}/{key.parent_tag}/{tag}", _GRANDCHILD_COST
