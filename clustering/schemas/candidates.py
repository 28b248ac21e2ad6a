"""Collect an attribute's candidates from each origin: elements, labels, markup and scripts."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from clustering.runtime.item_sources import select_source
from clustering.schemas.definitions import Features, Origin, ValueCandidate
from clustering.schemas.page import IndexedPage, Node, TextRun, split_name
from clustering.schemas.selectors import get_tag_test, quote_literal
from clustering.wrappers.item_mapping import Source
from clustering.wrappers.model import to_spec

_MAX_LABELED_TEXT_LENGTH = 120
_MAX_MATCHES = 30
_TEXT_DISTANCE_SCALE = 300  # characters at which the proximity feature falls to 1/e
_TREE_DISTANCE_SCALE = 4  # levels, likewise

# The node after a label. An empty cell is selected too, so that the next entry is not.
_VALUE_STEP = (
    "following-sibling::node()[self::td or self::dd or self::span or self::div"
    " or (not(self::comment()) and normalize-space())][1]"
)
_LABEL_SEPARATOR = r"[\s:：#.]*"


def compute_position_features(page: IndexedPage, node: Node) -> dict[str, float]:
    """Return the features of where `node` is, which all attributes share."""
    return {
        "is_hidden": node.is_hidden and not page.title.is_hidden,  # a script may reveal both
        "in_link": node.in_link,
        "in_boilerplate": page.is_boilerplate(node),
        "in_card": page.find_card(node) is not None,
        "in_record": page.is_in_record(node),
        "before_title": node.last_index < page.title.index,
        **compute_proximity_features(node, page.title, "title"),
    }


def compute_proximity_features(node: Node, anchor: Node, anchor_name: str) -> dict[str, float]:
    """Return how near `node` is to `anchor` in the text and in the tree, each from 0 to 1."""
    text_distance = max(0, node.start - anchor.end, anchor.start - node.end)
    levels = (level for level, a in enumerate(anchor.iter_ancestors()) if a.contains(node))
    tree_distance = next(levels, anchor.depth)
    return {
        f"text_near_{anchor_name}": math.exp(-text_distance / _TEXT_DISTANCE_SCALE),
        f"text_far_from_{anchor_name}": math.log1p(text_distance / _TEXT_DISTANCE_SCALE) / 3,
        f"tree_near_{anchor_name}": math.exp(-tree_distance / _TREE_DISTANCE_SCALE),
    }


def build_text_candidate(page: IndexedPage, node: Node, features: Features) -> ValueCandidate:
    """Return the candidate for the visible text of `node`."""
    features = {**compute_position_features(page, node), **features}
    return ValueCandidate("text", node.element, Source(), features, node, is_relative=True)


def build_attribute_candidate(
    page: IndexedPage, node: Node, name: str, features: Features, origin: Origin = "attribute"
) -> ValueCandidate:
    """Return the candidate for the HTML attribute `name` of `node`."""
    source = Source(xpath=f"/@{name}", is_machine_readable=True)
    features = {**compute_position_features(page, node), **features}
    return ValueCandidate(origin, node.element.get(name), source, features, node, is_relative=True)


def add_features(candidate: ValueCandidate, features: Features) -> ValueCandidate:
    return replace(candidate, features={**candidate.features, **features})


def build_json_ld_source(schema_types: tuple[str, ...], key_path: str) -> Source:
    return Source("json_ld", schema_types=schema_types, key_path=key_path, is_machine_readable=True)


def build_meta_source(name: str) -> Source:
    """Return the source for `<meta>` elements whose property (with a colon) or name is `name`."""
    key = "property" if ":" in name and not name.startswith("twitter:") else "name"
    return Source(xpath=f'//meta[@{key}="{name}"]/@content', is_machine_readable=True)


def build_script_source(key: str) -> Source:
    """Return the source for the first string or number that an inline script assigns to `key`."""
    return Source(
        "script",
        f'//script[contains(., "{key}")][not(contains(@type, "ld+json"))]',
        # The lookbehind follows the key, so that the search can skip to a literal prefix.
        json_prefix=rf"""{key}(?<![\w$-]{key})["']?\s?[:=]\s*(?=["'][^"']|\d)""",
        is_machine_readable=True,
    )


def collect_source(
    page: IndexedPage, origin: Origin, source: Source, features: Features
) -> Iterator[ValueCandidate]:
    """Yield a candidate for the first non-empty match of `source`, if there is one."""
    for match in select_source(to_spec(source), page.document):
        if match != "" and not isinstance(match, dict):
            yield ValueCandidate(origin, match, source, features)
            return


def collect_json_ld(
    page: IndexedPage, schema_types: tuple[str, ...], key_paths: Iterable[str], **features: float
) -> Iterator[ValueCandidate]:
    """Yield the values at `key_paths` in the page's main JSON-LD node of `schema_types`."""
    for key_path in key_paths:
        source = build_json_ld_source(schema_types, key_path)
        yield from collect_source(page, "json_ld", source, features)


def collect_meta(
    page: IndexedPage, names: Iterable[str], **features: float
) -> Iterator[ValueCandidate]:
    """Yield the contents of the `<meta>` elements with the property or name in `names`."""
    for name in filter(page.get_meta_content, names):
        yield from collect_source(page, "meta", build_meta_source(name), features)


def collect_microdata(
    page: IndexedPage, properties: Iterable[str], **features: float
) -> Iterator[ValueCandidate]:
    """Yield the values of the elements whose `itemprop` is in `properties`."""
    for name in properties:
        nodes = page.find_nodes(_compile_literal(split_name(name)))
        nodes = [node for node in nodes if name in node.element.get("itemprop", "").split()]
        for rank, node in enumerate(nodes[:_MAX_MATCHES]):
            own_features = {"is_first_itemprop": not rank, **features}
            value_names = ("content", "datetime", *(["href"] if node.tag == "link" else []))
            if key := next(filter(node.element.get, value_names), None):
                yield build_attribute_candidate(page, node, key, own_features, "microdata")
            elif 0 < node.text_length <= _MAX_LABELED_TEXT_LENGTH:
                yield replace(build_text_candidate(page, node, own_features), origin="microdata")


def collect_attributes(page: IndexedPage, key_pattern: re.Pattern[str]) -> Iterator[ValueCandidate]:
    """Yield the data attributes and form inputs whose name's words match `key_pattern`."""
    for key, matches in page.data_attributes.items():
        if key_pattern.search(key):
            value_count = len({node.element.get(name) for node, name in matches})
            for node, name in matches[:_MAX_MATCHES]:
                features = {"is_only_value_of_key": value_count == 1}
                yield replace(build_attribute_candidate(page, node, name, features), key=key)


def collect_script_values(
    page: IndexedPage, key_pattern: re.Pattern[str]
) -> Iterator[ValueCandidate]:
    """Yield the first literal of each script key whose words match `key_pattern`."""
    keys = [key for key in page.script_keys if key_pattern.search(split_name(key))]
    for key in keys[:_MAX_MATCHES]:
        for candidate in collect_source(page, "script", build_script_source(key), {}):
            yield replace(candidate, key=split_name(key))


def collect_labeled_values(
    page: IndexedPage, label_pattern: re.Pattern[str], value_pattern: str = ".+"
) -> Iterator[ValueCandidate]:
    """Yield the text that follows each label. `label_pattern` matches at a text run's start."""
    for run, next_run in zip(page.runs, [*page.runs[1:], None], strict=False):
        label = label_pattern.match(run.text) if len(run.text) <= _MAX_LABELED_TEXT_LENGTH else None
        if not label:
            continue
        if not re.fullmatch(_LABEL_SEPARATOR, run.text[label.end() :]):
            yield _build_inline_candidate(page, run, label[0], value_pattern)
        elif next_run and len(next_run.text) <= _MAX_LABELED_TEXT_LENGTH:
            yield from _collect_adjacent_value(page, run, next_run, value_pattern)


def _build_inline_candidate(
    page: IndexedPage, run: TextRun, label: str, value_pattern: str
) -> ValueCandidate:
    """Return the candidate for a value that is in the same text run as its `label`."""
    pattern = f"^{re.escape(label)}{_LABEL_SEPARATOR}({value_pattern})"
    has_colon = bool(re.match(r"[\s.]*[:：#]", run.text[len(label) :]))
    features = {"has_label": True, "is_inline_without_colon": not has_colon}
    candidate = build_text_candidate(page, run.parent, features)
    if run.parent.text_length == len(run.text) + 1:
        return replace(candidate, source=Source(pattern=pattern), key=label)
    source = Source(xpath="/text()", pattern=pattern)
    return replace(candidate, match=run.text, source=source, key=label)


def _collect_adjacent_value(
    page: IndexedPage, label: TextRun, value: TextRun, value_pattern: str
) -> Iterator[ValueCandidate]:
    """Yield the candidate for the element or text node that follows the text run `label`."""
    label_nodes = [n for n in label.parent.iter_ancestors() if n.text_length == len(label.text) + 1]
    container = label_nodes[-1].parent if label_nodes else label.parent
    if container is None or not container.contains(value.parent):
        return
    if label_nodes and _has_empty_value(label_nodes, value):
        return
    if label_nodes:
        step, text = (
            get_tag_test(label_nodes[-1]),
            label_nodes[-1].element.xpath("normalize-space()"),
        )
    else:
        step, text = f"{get_tag_test(container)}/text()", label.text
    anchor = f"//{step}[normalize-space()={quote_literal(text)}]"
    source = Source(
        xpath=f"{anchor}/{_VALUE_STEP}",
        pattern=f"^{_LABEL_SEPARATOR}({value_pattern})",
    )
    node = next((n for n in value.parent.iter_ancestors() if n.parent is container), None)
    match = node.element if node else value.text
    features = {**compute_position_features(page, value.parent), "has_label": True}
    yield ValueCandidate("text", match, source, features, value.parent, key=label.text)


def _has_empty_value(label_nodes: list[Node], next_run: TextRun) -> bool:
    """Return whether `next_run` belongs to the entry after the label, whose own value is empty.

    `label_nodes` are the label's element and its ancestors without other text, innermost first.
    """
    *inner_nodes, outer = label_nodes
    has_empty_cell = any(node.element.xpath(_VALUE_STEP) for node in inner_nodes)
    is_blank = not outer.element.xpath(f"normalize-space({_VALUE_STEP})")
    is_next_label = next_run.text.endswith((":", "：")) and len(next_run.text) > 1
    return outer.tag == "tr" or has_empty_cell or is_blank or is_next_label


@lru_cache
def _compile_literal(text: str) -> re.Pattern[str]:
    return re.compile(re.escape(text))
