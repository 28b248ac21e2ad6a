"""Collect candidates for a product's selling price and regular price."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from msgspec import structs

from clustering.runtime.items import get_match_text, read_source
from clustering.runtime.numbers import find_prices, parse_price
from clustering.schemas.candidates import (
    add_features,
    build_json_ld_source,
    build_text_candidate,
    collect_attributes,
    collect_json_ld,
    collect_meta,
    collect_microdata,
    collect_script_values,
    compute_proximity_features,
)
from clustering.schemas.definitions import Selections, ValueCandidate
from clustering.schemas.page import (
    HEADING_TAGS,
    MAX_PRICE_TEXT_LENGTH,
    IndexedPage,
    Node,
    cache_on_page,
)
from clustering.schemas.types.product import vocabulary
from clustering.schemas.types.product.vocabulary import SCHEMA_TYPES
from clustering.wrappers.item_mapping import Source
from clustering.wrappers.model import to_spec

_PRICE_KEYS = ("price", "lowPrice", "priceSpecification.price")
_PRICE_METAS = ("product:sale_price:amount", "product:price:amount", "og:price:amount")
_STRUCK_TAGS = frozenset({"del", "s", "strike"})
_REGULAR_PRICE_FEATURES = (
    "is_hidden",
    "in_card",
    "in_record",
    "in_link",
    "in_recommendation",
    "text_far_from_title",
    "has_other_amount_label",
)
_EXCLUDING_FEATURES = ("is_struck", "has_regular_name", "in_record", "is_hidden")
_PRICE_KEY = re.compile(r" price (?:amount |value )?$")
_MAX_ADJACENT_DISTANCE = 20  # characters
_MAX_ROW_DEPTH = 4
_MAX_DISCOUNT_RATIO = 3
_MAX_VISIBLE_CANDIDATES = 60
_is_bare_amount = re.compile(r"\W{0,3}\d[\d\s.,'’]*\W{0,3}").fullmatch


def collect_price_candidates(page: IndexedPage, _: Selections) -> Iterator[ValueCandidate]:
    displayed = _collect_visible_prices(page)
    # Markup often keeps the regular price while a discount is displayed.
    former = [c for c in displayed if c.features["is_struck"] or c.features["has_regular_name"]]
    former_amounts = {_parse_amount(c) for c in former if not c.features["in_record"]}
    former_amounts -= {
        _parse_amount(c) for c in displayed if c not in former and not c.features["in_record"]
    }
    for candidate in _collect_declared_prices(page):
        features = {"is_displayed_as_former": _parse_amount(candidate) in former_amounts}
        yield add_context_features(page, add_features(candidate, features))
    yield from _collect_selling_prices(displayed)


def _collect_declared_prices(page: IndexedPage) -> Iterator[ValueCandidate]:
    key_paths = [f"{offer}.{key}" for offer in vocabulary.OFFER_PATHS for key in _PRICE_KEYS]
    yield from collect_json_ld(page, SCHEMA_TYPES, key_paths)
    yield from _collect_lowest_offer(page)
    yield from collect_meta(page, _PRICE_METAS)
    yield from collect_microdata(page, ("price", "lowPrice"))
    yield from _collect_keyed_prices(page)


def _collect_selling_prices(displayed: list[ValueCandidate]) -> Iterator[ValueCandidate]:
    """Yield `displayed` with the features that compare each amount with the others."""
    eligible = [c for c in displayed if not any(c.features[name] for name in _EXCLUDING_FEATURES)]
    first = next((c for c in eligible if not c.features["before_title"]), None)
    amounts = {c.node: amount for c in eligible if c.node and (amount := _parse_amount(c))}
    for candidate in displayed:
        features = {"is_first_after_title": candidate is first}
        yield add_features(candidate, features | _compare_with_adjacent(candidate.node, amounts))
    if first and len(rows := _find_price_rows(first, eligible)) > 1:
        lowest = min(rows, key=lambda row: _parse_amount(row) or math.inf)
        row_features = {**first.features, "is_first_after_title": 1, "is_lowest_of_variants": 1}
        yield replace(
            lowest, features=row_features, source=structs.replace(lowest.source, use_lowest=True)
        )


def _collect_lowest_offer(page: IndexedPage) -> Iterator[ValueCandidate]:
    source = structs.replace(build_json_ld_source(SCHEMA_TYPES, "offers.price"), use_lowest=True)
    if amount := read_source({"name": "price", "type": "price"}, to_spec(source), page.document):
        yield ValueCandidate("json_ld", amount, source, {"is_lowest_offer": True})


def _find_price_rows(
    first: ValueCandidate, candidates: list[ValueCandidate]
) -> list[ValueCandidate]:
    """Return `first` and its counterparts, if each variant has a row with its own button."""
    for level, row in enumerate(first.node.iter_ancestors(_MAX_ROW_DEPTH) if first.node else ()):
        if level and row.element.find(".//button") is not None:
            rows = {
                _find_similar_row(c.node, level, row): c for c in reversed(candidates) if c.node
            }
            return [candidate for other_row, candidate in rows.items() if other_row]
    return []


def _find_similar_row(node: Node, level: int, row: Node) -> Node | None:
    ancestor = [*node.iter_ancestors(level + 1)][-1]
    has_button = ancestor.element.find(".//button") is not None
    is_similar = has_button and ancestor.parent is row.parent and ancestor.names == row.names
    return ancestor if is_similar and row.names else None


def has_own_price(page: IndexedPage, max_distance: int) -> bool:
    """Return whether a price outside a teaser is within `max_distance` characters of the title."""
    nodes = (
        node
        for node in page.price_nodes
        if 0 <= node.start - page.title.start < page.title.text_length + max_distance
    )
    return any(
        not (
            node.in_link
            or page.is_in_record(node)
            or page.is_boilerplate(node)
            or page.find_card(node)
        )
        for node in nodes
    )


def _parse_amount(candidate: ValueCandidate) -> Decimal | None:
    price = parse_price(get_match_text(candidate.match))
    return price.amount if price else None


def _compare_with_adjacent(node: Node | None, amounts: dict[Node, Decimal]) -> dict[str, bool]:
    """Compare the amount of `node` with those beside it. Only CSS may mark a former price."""
    if node not in amounts:
        return {}
    adjacent = [
        amount
        for other, amount in amounts.items()
        if max(node.start - other.end, other.start - node.end) <= _MAX_ADJACENT_DISTANCE
        and 1 / _MAX_DISCOUNT_RATIO < amount / amounts[node] < _MAX_DISCOUNT_RATIO
    ]
    return {
        "is_lowest_in_block": min(adjacent) == amounts[node] < max(adjacent),
        "exceeds_adjacent_price": min(adjacent) < amounts[node],
    }


def collect_regular_price_candidates(
    page: IndexedPage, selections: Selections
) -> Iterator[ValueCandidate]:
    """Yield the displayed amounts that are marked as a former price."""
    if "price" not in selections:
        return
    selling = find_displayed_prices(page, selections["price"].value)
    anchors = [candidate.node for candidate in selling if candidate.node] or [page.title]
    for candidate in _collect_visible_prices(page):
        if candidate in selling or not (node := candidate.node):
            continue
        markers = {
            "is_marked_by_strike": candidate.features["is_struck"],
            "is_marked_by_name": candidate.features["has_regular_name"]
            or " regular " in node.join_names(2),
            "is_marked_by_label": candidate.features["has_regular_label"],
        }
        if any(markers.values()):
            proximities = (compute_proximity_features(node, anchor, "price") for anchor in anchors)
            features = markers | max(proximities, key=lambda p: p["text_near_price"])
            features |= {name: candidate.features[name] for name in _REGULAR_PRICE_FEATURES}
            yield replace(candidate, features=features)


def find_displayed_prices(page: IndexedPage, amount: str) -> list[ValueCandidate]:
    """Return the visible candidates for `amount`. Digits are compared, as the format is unknown."""
    digits = amount.replace(".", "").strip("0")
    return [
        candidate
        for candidate in _collect_visible_prices(page)
        if str(_parse_amount(candidate)).replace(".", "").strip("0") == digits
    ]


def _collect_keyed_prices(page: IndexedPage) -> Iterator[ValueCandidate]:
    """Yield the amounts in data attributes and scripts, except those in minor currency units."""
    candidates = [*collect_attributes(page, _PRICE_KEY), *collect_script_values(page, _PRICE_KEY)]
    amounts = set(map(_parse_amount, [*candidates, *_collect_visible_prices(page)]))
    for candidate in candidates:
        is_integer = str(candidate.match).isdecimal()
        if not is_integer or Decimal(candidate.match).scaleb(-2) not in amounts:
            features = {"is_integer_literal": is_integer, **_compute_name_features(candidate.key)}
            yield add_features(candidate, features)


def _compute_name_features(names: str) -> dict[str, float]:
    return {
        "has_selling_name": bool(vocabulary.SELLING_PRICE_NAME.search(names)),
        "has_regular_name": bool(vocabulary.REGULAR_PRICE_NAME.search(names)),
        "has_other_amount_name": bool(vocabulary.OTHER_AMOUNT_NAME.search(names)),
    }


@cache_on_page
def _collect_visible_prices(page: IndexedPage) -> list[ValueCandidate]:
    """Return the candidates for displayed amounts near the title, in document order."""
    nodes = set(page.price_nodes)
    enclosing = {ancestor for node in nodes for ancestor in node.iter_ancestors(4)}
    for node in page.find_nodes(vocabulary.PRICE_NAME):
        is_short = node.text_length <= MAX_PRICE_TEXT_LENGTH
        if (
            is_short
            and node not in enclosing
            and nodes.isdisjoint(node.iter_ancestors(3))
            and _is_bare_amount(page.get_text(node))
        ):
            nodes.add(node)
    nearest = sorted(nodes, key=lambda node: (abs(node.start - page.title.end), node.index))[
        :_MAX_VISIBLE_CANDIDATES
    ]
    return [
        _build_price_candidate(page, node) for node in sorted(nearest, key=lambda node: node.index)
    ]


def _build_price_candidate(page: IndexedPage, node: Node) -> ValueCandidate:
    node = _include_fraction(page, node)
    text = page.get_text(node)
    own_prices = [
        run.text for run in page.get_runs(node) if run.parent is node and find_prices(run.text)
    ]
    # An element can hold the selling price as text, beside a child with the former price.
    is_mixed = bool(own_prices) and (
        len(find_prices(text)) > 1 or node.text_length > MAX_PRICE_TEXT_LENGTH
    )
    text = own_prices[0] if is_mixed else text
    inner = [
        a for a in node.iter_ancestors(3) if a is node or a.text_length <= node.text_length + 25
    ]
    preceding = page.get_preceding_text(node)
    label = text if re.search(r"\d", preceding) else f"{preceding[-30:]} {text}"
    features = {
        **_compute_name_features(
            "".join(a.names for a in inner if not _has_other_price(page, a, node))
        ),
        "has_price_name": bool(vocabulary.PRICE_NAME.search(node.join_names(3))),
        "has_currency": bool(find_prices(text)),
        "is_struck": any(map(_is_struck, node.iter_ancestors(3))),
        "is_emphasized": any(
            a.tag in HEADING_TAGS or a.tag in ("ins", "strong", "b") for a in inner
        ),
        "has_price_label": bool(vocabulary.PRICE_LABEL.search(label)),
        "has_regular_label": bool(vocabulary.REGULAR_PRICE_LABEL.search(label)),
        "has_other_amount_label": bool(vocabulary.OTHER_AMOUNT_LABEL.search(label)),
        "word_count": math.log1p(len(re.findall(r"[^\W\d]{4,}", text))),
    }
    candidate = add_context_features(page, build_text_candidate(page, node, features))
    source = Source(
        xpath="/text()" if is_mixed else "", needs_currency=bool(features["has_currency"])
    )
    return replace(candidate, match=text if is_mixed else node.element, source=source)


def _include_fraction(page: IndexedPage, node: Node) -> Node:
    """Return the parent of `node` if it adds only two digits, which are the amount's fraction."""
    parent = node.parent
    if (
        parent
        and parent.start == node.start
        and re.fullmatch(r"[.,]? ?\d\d ", page.text[node.end : parent.end][:9])
    ):
        return parent
    return node


def _has_other_price(page: IndexedPage, ancestor: Node, node: Node) -> bool:
    return ancestor is not node and len(find_prices(page.get_text(ancestor))) > 1


def _is_struck(node: Node) -> bool:
    return (
        node.tag in _STRUCK_TAGS
        or "line-through" in node.element.get("style", "")
        or " line through " in node.names
    )


def add_context_features(page: IndexedPage, candidate: ValueCandidate) -> ValueCandidate:
    """Return `candidate` with whether it is in a recommendation, or near the cart button."""
    if not (node := candidate.node):
        return candidate
    outer_names = "".join(a.names for a in node.iter_ancestors() if not a.contains(page.title))
    features: dict[str, float] = {
        "in_recommendation": bool(vocabulary.RECOMMENDATION_NAME.search(outer_names))
    }
    if page.main_cart_button:
        proximity = compute_proximity_features(node, page.main_cart_button, "cart")
        features["text_near_cart"] = proximity["text_near_cart"]
    return add_features(candidate, features)
