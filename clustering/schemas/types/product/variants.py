"""Propose sources for a product's variants: arrays in script state, data attributes or JSON-LD."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from msgspec import structs

from clustering.runtime.item_sources import select_source
from clustering.runtime.items import read_source
from clustering.schemas.definitions import ItemSample
from clustering.schemas.page import IndexedPage
from clustering.schemas.sections import build_row_column
from clustering.schemas.types.product.vocabulary import SCHEMA_TYPES
from clustering.wrappers.item_mapping import Attribute, Source, ValueType
from clustering.wrappers.model import to_spec

# Each column's type, and the keys that shop platforms use for it, in order of preference.
_COLUMN_KEYS: dict[str, tuple[ValueType, tuple[str, ...]]] = {
    "name": ("text", ("public_title", "title", "name", "label", "attributes.*")),
    "sku": ("identifier", ("sku", "skuCode", "code")),
    "price": ("price", ("display_price", "salePrice", "price", "price.amount", "price.value")),
    "regularPrice": (
        "price",
        (
            "display_regular_price",
            "compare_at_price",
            "compareAtPrice.amount",
            "regularPrice",
            "listPrice",
        ),
    ),
    "availability": (
        "availability",
        ("is_in_stock", "available", "availableForSale", "inStock", "in_stock", "availability"),
    ),
    "gtin": ("gtin", ("barcode", "gtin", "ean")),
}
_ARRAY_KEYS = ("variants", "variations", "skus")
# The first two keys tell apart the arrays that themes and analytics embed under one name.
_ARRAY_START = r"""\[\s*\{\s*"(\w+)"\s*:[^,]{0,200},\s*"(\w+)\""""
_VARIANT_ATTRIBUTE = re.compile(r" (?:variants|variations) $")
_MAX_ARRAYS_PER_SCRIPT = 5
# An array describes the page's product if it has the selling price on this fraction of pages.
_MIN_PRICE_AGREEMENT = 0.8
_ROWS = to_spec(Attribute("variants", "rows", ()))


def propose_variant_sources(sample: ItemSample) -> Iterator[Source]:
    """Yield the sources that list the page's own variants, those with the most columns first."""
    arrays = Counter(source for page in sample.pages for source in _find_arrays(page))
    sources = []
    for array, _ in arrays.most_common(_MAX_ARRAYS_PER_SCRIPT):
        options = (
            structs.replace(array, columns=_infer_columns(array, sample, divisor))
            for divisor in (1, 100)
        )
        sources += [source for source in options if _has_selling_price(source, sample)][:1]
    yield from sorted(sources, key=lambda source: -len(source.columns))
    yield _build_json_ld_source("hasVariant", "offers.")
    yield _build_json_ld_source("offers.offers", "")
    yield _build_json_ld_source("offers", "")


def _build_json_ld_source(key_path: str, offer_prefix: str) -> Source:
    columns = (
        build_row_column("name", "text", "name", "itemOffered.name"),
        build_row_column("sku", "identifier", "sku", "itemOffered.sku", f"{offer_prefix}sku"),
        build_row_column(
            "price", "price", f"{offer_prefix}price", f"{offer_prefix}priceSpecification.price"
        ),
        build_row_column("availability", "availability", f"{offer_prefix}availability"),
        build_row_column("gtin", "gtin", "gtin13", "gtin", "gtin12", "gtin14"),
        build_row_column("color", "text", "color"),
        build_row_column("size", "text", "size"),
        build_row_column("url", "url", "url", f"{offer_prefix}url"),
    )
    return Source("json_ld", schema_types=SCHEMA_TYPES, key_path=key_path, columns=columns)


def _find_arrays(page: IndexedPage) -> Iterator[Source]:
    """Yield a source without columns for each embedded array that may hold variants."""
    for key, matches in page.data_attributes.items():
        node, name = matches[0]
        if _VARIANT_ATTRIBUTE.search(key) and node.tag.isalnum() and not page.is_in_record(node):
            yield Source("script", f"(//{node.tag}/@{name})[1]", json_prefix=r"^\s*")
    for script in page.document.select("//script"):
        text = script.text or ""
        prefixes = {
            rf'{key}"?\s*[:=]\s*': f'//script[contains(., "{key}")]'
            for key in _ARRAY_KEYS
            if key in text
        }
        if script.get("type") == "application/json":
            prefixes[r"^\s*"] = '//script[@type="application/json"]'
        for prefix, xpath in prefixes.items():
            for match in islice(re.finditer(prefix + _ARRAY_START, text), _MAX_ARRAYS_PER_SCRIPT):
                start = _ARRAY_START.replace(r"(\w+)", match[1], 1).replace(r"(\w+)", match[2])
                yield Source("script", xpath, json_prefix=f"{prefix}(?={start})")


def _infer_columns(array: Source, sample: ItemSample, divisor: int) -> tuple[Attribute, ...]:
    """Return the columns whose keys the rows of `array` have. Prices are divided by `divisor`."""
    rows = (row for page in sample.pages for row in select_source(to_spec(array), page.document))
    keys = {key for row in rows if isinstance(row, dict) for key in row}
    columns = []
    for name, (value_type, key_paths) in _COLUMN_KEYS.items():
        sources = tuple(
            Source(
                "row",
                key_path=path,
                separator=" / " if path.endswith("*") else "",
                is_machine_readable=True,
                divisor=divisor if value_type == "price" else 1,
            )
            for path in key_paths
            if path.partition(".")[0] in keys
        )
        columns += [Attribute(name, value_type, sources)] if sources else []
    return tuple(columns)


def _has_selling_price(source: Source, sample: ItemSample) -> bool:
    spec = to_spec(source)
    agreements = [
        any(row.get("price") == selections["price"].value for row in rows)
        for page, selections in zip(sample.pages, sample.selections, strict=True)
        if "price" in selections and (rows := read_source(_ROWS, spec, page.document))
    ]
    return bool(agreements) and sum(agreements) >= _MIN_PRICE_AGREEMENT * len(agreements)
