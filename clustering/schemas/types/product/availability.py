"""Collect candidates for a product's availability."""

import math
from collections.abc import Iterator

from clustering.runtime.items import read_source
from clustering.runtime.offers import parse_availability
from clustering.schemas.candidates import (
    build_json_ld_source,
    build_text_candidate,
    collect_meta,
    collect_microdata,
)
from clustering.schemas.definitions import Selections, ValueCandidate
from clustering.schemas.page import (
    IndexedPage,
)
from clustering.schemas.types.product import vocabulary
from clustering.schemas.types.product.prices import add_context_features
from clustering.schemas.types.product.vocabulary import SCHEMA_TYPES
from clustering.wrappers.model import to_spec

_AVAILABILITY = {"name": "availability", "type": "availability"}
_MAX_STOCK_RUNS = 200
_MAX_STOCK_TEXT_LENGTH = 60


def collect_availability_candidates(page: IndexedPage, _: Selections) -> Iterator[ValueCandidate]:
    for offer in vocabulary.OFFER_PATHS:
        source = build_json_ld_source(SCHEMA_TYPES, f"{offer}.availability")
        if value := read_source(_AVAILABILITY, to_spec(source), page.document):
            yield ValueCandidate("json_ld", value, source)
    yield from collect_meta(page, ("product:availability", "og:availability"))
    yield from collect_microdata(page, ["availability"])
    can_buy = _has_enabled_cart_button(page)
    short_runs = (run for run in page.runs if run.parent.text_length <= _MAX_STOCK_TEXT_LENGTH)
    for run in sorted(short_runs, key=lambda run: abs(run.start - page.title.end))[
        :_MAX_STOCK_RUNS
    ]:
        is_status = not run.text.isdecimal() and not vocabulary.STOCK_ALERT_LABEL.search(run.text)
        is_visible = page.title.is_hidden or not run.parent.is_hidden
        if is_status and is_visible and (value := parse_availability(run.text)):
            tags = {ancestor.tag for ancestor in run.parent.iter_ancestors(3)}
            features = {
                "has_stock_name": bool(vocabulary.STOCK_NAME.search(run.parent.join_names(2))),
                "in_button": "button" in tags,
                "in_option": "label" in tags,
                "is_negative_without_cart": value == "OutOfStock" and not can_buy,
                "is_negative_with_cart": value == "OutOfStock" and can_buy,
                "word_count": math.log(len(run.text.split())),
            }
            yield add_context_features(page, build_text_candidate(page, run.parent, features))


def _has_enabled_cart_button(page: IndexedPage) -> bool:
    button = page.main_cart_button
    if button is None or parse_availability(page.get_text(button)) == "OutOfStock":
        return False
    return all(node.element.get("disabled") is None for node in button.iter_ancestors(2))
