"""Propose sources for a product's currency sign and ISO 4217 code."""

import re
from collections.abc import Iterator

from lxml import etree

from clustering.runtime.items import get_match_text
from clustering.runtime.numbers import find_prices
from clustering.schemas.candidates import (
    build_json_ld_source,
    build_meta_source,
    build_script_source,
)
from clustering.schemas.definitions import ItemSample
from clustering.schemas.selectors import generalize_nodes
from clustering.schemas.types.product import vocabulary
from clustering.schemas.types.product.prices import find_displayed_prices
from clustering.schemas.types.product.vocabulary import SCHEMA_TYPES
from clustering.wrappers.item_mapping import Source


def propose_raw_currency_sources(sample: ItemSample) -> Iterator[Source]:
    """Yield the sources of the displayed selling price, whose text has the currency sign."""
    nodes = []
    for page, selections in zip(sample.pages, sample.selections, strict=True):
        matches = (
            find_displayed_prices(page, selections["price"].value) if "price" in selections else []
        )
        matches = [candidate for candidate in matches if candidate.features["has_currency"]]
        best = max(
            matches, key=lambda candidate: candidate.features["text_near_title"], default=None
        )
        nodes.append(best.node if best else None)
    yield from (Source(xpath=xpath) for xpath in generalize_nodes(sample.pages, nodes))


def propose_currency_sources(sample: ItemSample) -> Iterator[Source]:
    """Yield the displayed currency, after the declared one if several currencies share its sign."""
    displayed = (
        sample.attributes["currencyRaw"].sources if "currencyRaw" in sample.attributes else ()
    )
    texts = (
        get_match_text(match)
        for s in displayed
        for page in sample.pages
        for match in page.document.select(s.xpath)[:1]
    )
    prices = [price for text in texts for price in find_prices(text)]
    if all(price.currency for price in prices):
        yield from displayed
    for offer in vocabulary.OFFER_PATHS:
        for key in ("priceCurrency", "priceSpecification.priceCurrency"):
            yield build_json_ld_source(SCHEMA_TYPES, f"{offer}.{key}")
    yield Source(xpath='//meta[@itemprop="priceCurrency"]/@content')
    yield Source(xpath='//span[@itemprop="priceCurrency"]/@content')
    yield from map(build_meta_source, ("product:price:currency", "og:price:currency"))
    yield from map(build_script_source, ("currencyCode", "currency_code", "currency"))
    yield from displayed
    signs = {price.currency_raw.rstrip(".") for price in prices if price.currency_raw}
    if len(signs) == 1 and (codes := vocabulary.SHARED_SIGN_CODES.get(signs.pop())):
        # A currency selector or a script often names just one currency with this sign.
        markup = etree.tostring(sample.pages[0].document.root, encoding="unicode")
        named_codes = [
            code
            for code in codes
            if code in markup and re.search(rf"[\s\"'>]{code}[\s\"'<]", markup)
        ]
        if len(named_codes) == 1:
            yield Source("constant", value=named_codes[0])
