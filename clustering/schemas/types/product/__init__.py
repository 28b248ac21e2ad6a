"""A product, with the attribute names of zyte-common-items' `Product`."""

import re
from collections.abc import Iterator
from functools import partial

from clustering.runtime.offers import parse_availability
from clustering.schemas import sections
from clustering.schemas.candidates import build_json_ld_source
from clustering.schemas.definitions import (
    DerivedAttribute,
    Features,
    ItemSample,
    ItemType,
    ScoredAttribute,
)
from clustering.schemas.page import IndexedPage
from clustering.schemas.types.product import availability, currency, identifiers, prices
from clustering.schemas.types.product.variants import propose_variant_sources
from clustering.schemas.types.product.vocabulary import SCHEMA_TYPES, SKU_LABEL
from clustering.wrappers.item_mapping import Source, ValueType

# A shop may sell everything at one price, but it never gives all products one name or SKU.
_CONSTANT_PRICE_PENALTY = 2.5
_CONSTANT_IDENTIFIER_PENALTY = 8.0
_OFFER_WINDOW = 600  # characters after the title


def _define_rating_attribute(value_type: ValueType, *keys: str) -> DerivedAttribute:
    def propose_sources(_: ItemSample) -> Iterator[Source]:
        for key in keys:
            yield build_json_ld_source(SCHEMA_TYPES, f"aggregateRating.{key}")
            element = f'(//*[@itemprop="aggregateRating"])[1]//*[@itemprop="{key}"]'
            yield from (
                Source(xpath=element + step, is_machine_readable=True) for step in ("/@content", "")
            )

    return DerivedAttribute(f"aggregateRating.{keys[0]}", value_type, propose_sources)


def _compute_detection_features(page: IndexedPage) -> Features:
    """Return whether the text after the title has a price, a SKU and a stock status of its own."""
    nearby = [
        run
        for run in page.runs
        if 0 <= run.start - page.title.end < _OFFER_WINDOW and not page.is_in_record(run.parent)
    ]
    return {
        "has_own_price": prices.has_own_price(page, _OFFER_WINDOW),
        "has_own_sku": any(SKU_LABEL.match(run.text) for run in nearby),
        "has_own_stock": any(parse_availability(run.text) for run in nearby if len(run.text) > 1),
    }


PRODUCT = ItemType(
    name="product",
    schema_types=SCHEMA_TYPES,
    name_pattern=re.compile(
        r" (?:product|produ[ck]to?|produit|prodotto|item|itm|pdp|sku|variants?|price) "
    ),
    label_pattern=re.compile(
        r"add to (?:cart|bag|basket)|buy (?:it )?now|(?:in|out of) stock|sku|quantity|qty"
        r"|description$"
        r"|specifications?$|reviews? ?\(|brand:?$|size guide|in den warenkorb|beschreibung$"
        r"|ajouter au"
        r"|añadir al|descri[pç]\w+$|cantidad|в корзину|описание$|артикул|характеристики$|加入购物车"
    ),
    compute_features=_compute_detection_features,
    attributes=(
        ScoredAttribute(
            "name",
            "text",
            identifiers.collect_name_candidates,
            is_always_present=True,
            is_core=True,
            constant_penalty=_CONSTANT_IDENTIFIER_PENALTY,
        ),
        ScoredAttribute(
            "price",
            "price",
            prices.collect_price_candidates,
            is_core=True,
            constant_penalty=_CONSTANT_PRICE_PENALTY,
        ),
        ScoredAttribute(
            "regularPrice",
            "price",
            prices.collect_regular_price_candidates,
            constant_penalty=_CONSTANT_PRICE_PENALTY,
        ),
        DerivedAttribute("currencyRaw", "currency_raw", currency.propose_raw_currency_sources),
        DerivedAttribute("currency", "currency", currency.propose_currency_sources, is_core=True),
        ScoredAttribute(
            "availability", "availability", availability.collect_availability_candidates
        ),
        ScoredAttribute(
            "sku",
            "identifier",
            identifiers.collect_sku_candidates,
            is_core=True,
            constant_penalty=_CONSTANT_IDENTIFIER_PENALTY,
        ),
        DerivedAttribute("gtin", "gtin", identifiers.propose_gtin_sources),
        ScoredAttribute("brand.name", "identifier", identifiers.collect_brand_candidates),
        DerivedAttribute("breadcrumbs", "rows", sections.propose_breadcrumb_sources),
        sections.define_main_image(SCHEMA_TYPES),
        sections.define_images(SCHEMA_TYPES),
        DerivedAttribute(
            "description",
            "rich_text",
            partial(sections.propose_description_sources, schema_types=SCHEMA_TYPES),
        ),
        _define_rating_attribute("number", "ratingValue"),
        _define_rating_attribute("number", "bestRating"),
        _define_rating_attribute("integer", "reviewCount", "ratingCount"),
        DerivedAttribute(
            "additionalProperties",
            "rows",
            partial(sections.propose_property_sources, schema_types=SCHEMA_TYPES),
        ),
        DerivedAttribute("variants", "rows", propose_variant_sources),
    ),
)
