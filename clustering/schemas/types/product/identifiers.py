"""Collect candidates for a product's name, SKU, brand and GTIN."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from msgspec import structs

from clustering.runtime.items import get_match_text
from clustering.runtime.offers import parse_gtin
from clustering.schemas.candidates import (
    add_features,
    build_json_ld_source,
    build_text_candidate,
    collect_attributes,
    collect_json_ld,
    collect_labeled_values,
    collect_meta,
    collect_microdata,
    collect_script_values,
    collect_source,
)
from clustering.schemas.definitions import ItemSample, Selections, ValueCandidate
from clustering.schemas.page import IndexedPage, Node
from clustering.schemas.scoring import compute_value_key
from clustering.schemas.titles import collect_title_candidates
from clustering.schemas.types.product import vocabulary
from clustering.schemas.types.product.vocabulary import SCHEMA_TYPES
from clustering.schemas.voting import generalize_candidate
from clustering.wrappers.item_mapping import Source

_GTIN_KEYS = ("gtin13", "gtin", "gtin14", "gtin12", "gtin8", "isbn")
_MAX_VALUE_LENGTH = 50
_MAX_SHORT_ID_LENGTH = 3
_MAX_NAMED_NODES = 20
_URL_ID = Source(
    "url", pattern=r"^[^?#]*?//[^/]*/[^?#]*?(?<![A-Za-z\d])[a-z]?(\d{5,})(?![^?#]*\d{5})"
)
_BRAND_LINK = re.compile(r"/(?:brands?|manufacturers?|marken?|marques?|marcas?|vendors)[/?]").search
_WITHOUT_LABEL = r"^(?:[^:：]{1,30}[:：]|(?i:sku|ref|art)\b[\s.#]*)?\s*(.+)"
_ID_KEY = re.compile(f"{vocabulary.SKU_NAME.pattern}|{vocabulary.PRODUCT_ID_NAME.pattern}")


def collect_name_candidates(page: IndexedPage, _: Selections) -> Iterator[ValueCandidate]:
    return collect_title_candidates(page, SCHEMA_TYPES)


def collect_sku_candidates(page: IndexedPage, _: Selections) -> Iterator[ValueCandidate]:
    keyed = (*collect_attributes(page, _ID_KEY), *collect_script_values(page, _ID_KEY))
    candidates = [
        *collect_json_ld(page, SCHEMA_TYPES, ("sku", "productID"), is_sku_key=True),
        *collect_json_ld(page, SCHEMA_TYPES, ("offers.sku", "hasVariant.sku"), is_offer_key=True),
        *collect_json_ld(page, SCHEMA_TYPES, ["mpn"], is_model_key=True),
        *collect_microdata(page, ("sku", "productID"), is_sku_key=True),
        *collect_microdata(page, ["mpn"], is_model_key=True),
        *collect_meta(page, ["product:retailer_item_id"]),
        *collect_labeled_values(page, vocabulary.SKU_LABEL),
        *(
            add_features(c, {"is_model_key": True})
            for c in collect_labeled_values(page, vocabulary.MODEL_LABEL)
        ),
        *_collect_named_texts(page, vocabulary.SKU_NAME),
        *(
            add_features(
                c,
                {
                    "is_sku_key": bool(vocabulary.SKU_NAME.search(c.key)),
                    "is_exact_key": c.key == " sku ",
                    "is_cart_key": " cart " in c.key and c.origin == "attribute",
                },
            )
            for c in keyed
        ),
        *collect_source(page, "url", _URL_ID, {}),
    ]
    url, title = page.document.url.lower(), page.get_text(page.title)
    for candidate in map(_strip_label, candidates):
        text = get_match_text(candidate.match, candidate.source.pattern)
        if 0 < len(text) <= _MAX_VALUE_LENGTH:
            compact = re.sub(r"\W", "", text.lower())
            features = {
                "in_url": len(compact) > _MAX_SHORT_ID_LENGTH and compact in re.sub(r"\W", "", url),
                "has_digit": bool(re.search(r"\d", text)),
                "is_unlabeled_word": text.isalpha() and "is_named" in candidate.features,
                "space_count": min(text.count(" "), 3),
                "is_short": len(text) < _MAX_SHORT_ID_LENGTH,
                "equals_title": text == title,
                "is_gtin": parse_gtin(text) is not None,
            }
            yield add_features(candidate, features)


def _strip_label(candidate: ValueCandidate) -> ValueCandidate:
    if candidate.source.pattern or candidate.origin not in ("text", "microdata"):
        return candidate
    return replace(candidate, source=structs.replace(candidate.source, pattern=_WITHOUT_LABEL))


def _collect_named_texts(
    page: IndexedPage, name_pattern: re.Pattern[str]
) -> Iterator[ValueCandidate]:
    nodes = [node for node in page.find_nodes(name_pattern) if _is_short(node)]
    for node in sorted(nodes, key=lambda node: abs(node.start - page.title.end))[:_MAX_NAMED_NODES]:
        features = {"is_named": True, "has_several_runs": len(page.get_runs(node)) > 1}
        text = page.get_text(node)
        if not text.endswith((":", "：")) and not vocabulary.PRICE_NAME.search(node.names):
            yield build_text_candidate(page, node, features)


def _is_in_brand_scope(node: Node) -> bool:
    scopes = (a for a in node.iter_ancestors() if a.element.get("itemscope") is not None)
    return any(scope.element.get("itemprop") == "brand" for scope in islice(scopes, 1))


def _is_short(node: Node) -> bool:
    return 0 < node.text_length <= _MAX_VALUE_LENGTH


def collect_brand_candidates(page: IndexedPage, _: Selections) -> Iterator[ValueCandidate]:
    brand_key = re.compile(vocabulary.BRAND_NAME.pattern + "$")
    links = [
        n
        for n in page.nodes
        if n.tag == "a" and _is_short(n) and _BRAND_LINK(n.element.get("href", ""))
    ]
    links.sort(key=lambda node: abs(node.start - page.title.end))
    candidates = [
        *collect_json_ld(page, SCHEMA_TYPES, ("brand.name", "brand")),
        *collect_json_ld(
            page, SCHEMA_TYPES, ("manufacturer.name", "manufacturer"), is_manufacturer=True
        ),
        *collect_microdata(page, ("brand", "manufacturer")),
        *(c for c in collect_microdata(page, ["name"]) if c.node and _is_in_brand_scope(c.node)),
        *collect_meta(page, ("product:brand", "og:brand")),
        *collect_labeled_values(page, vocabulary.BRAND_LABEL),
        *_collect_named_texts(page, vocabulary.BRAND_NAME),
        *(build_text_candidate(page, node, {"is_brand_link": True}) for node in links[:3]),
        *(c for c in collect_attributes(page, brand_key) if c.key != " vendor "),
        *collect_script_values(page, brand_key),
    ]
    title = f"{page.get_text(page.title)} {page.document.root.findtext('.//title')}".casefold()
    for candidate in map(_strip_label, candidates):
        text = get_match_text(candidate.match, candidate.source.pattern).casefold()
        # A menu lists every brand of the shop.
        is_own = not candidate.features.get("in_boilerplate") or candidate.origin == "microdata"
        if (
            is_own
            and len(text) <= _MAX_VALUE_LENGTH
            and re.search(r"[^\W\d]", text)
            and "://" not in text
        ):
            features = {
                "in_title": compute_value_key(text) in compute_value_key(title),
                "starts_title": title.startswith(text),
                "space_count": min(text.count(" "), 4),
                "is_name_outside_title": candidate.features.get("is_named", False)
                and text not in title,
                "is_label": bool(vocabulary.BRAND_LABEL.match(text.removesuffix("s"))),
            }
            yield add_features(candidate, features)


def propose_gtin_sources(sample: ItemSample) -> Iterator[Source]:
    """Yield declared and labeled GTINs. The check digit rejects other numbers."""
    for key in _GTIN_KEYS:
        yield from (build_json_ld_source(SCHEMA_TYPES, path) for path in (key, f"offers.{key}"))
    for page in sample.pages:
        for candidate in (
            *collect_microdata(page, _GTIN_KEYS),
            *collect_labeled_values(page, vocabulary.GTIN_LABEL),
        ):
            if not candidate.features["in_record"]:
                yield next(generalize_candidate(candidate))
