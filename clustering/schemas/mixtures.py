"""Map a cluster whose template serves two item types, such as recipes and plain articles."""

from collections.abc import Sequence

from msgspec.structs import replace

from clustering.runtime.items import extract_standard_item, read_attribute
from clustering.schemas.definitions import ItemType
from clustering.schemas.detection import detect_item_type
from clustering.schemas.listings import find_rows, has_priced_rows
from clustering.schemas.mapping import induce_mapping
from clustering.schemas.page import IndexedPage
from clustering.schemas.registry import ITEM_TYPES
from clustering.schemas.typed_items import LISTING_TYPES
from clustering.wrappers.item_mapping import ItemMapping
from clustering.wrappers.model import Wrapper, to_spec

_ARTICLE = "article"
# One page of the subtype in a sample is more often a detection error.
_MIN_SUBTYPE_PAGE_COUNT = 2
# Attributes that an article does not have, and without which a page is not of the subtype.
_DEFINING_ATTRIBUTES = {
    "recipe": ("recipeIngredient[]",),
    "job_posting": ("hiringOrganization.name", "jobLocation.raw", "baseSalary"),
    "event": ("location.name", "startDate"),
}


def induce_mixed_mapping(
    item_type: ItemType, pages: Sequence[IndexedPage], wrapper: Wrapper | None
) -> ItemMapping | None:
    """Return a mapping with a fallback if `pages`, detected as `item_type`, have two types."""
    if item_type.name in LISTING_TYPES:
        return _map_mixed_listings(pages, wrapper)
    is_article = _ARTICLE in (item_type.name, item_type.base_type)
    return _map_mixed_articles(pages, wrapper) if is_article else None


def _map_mixed_listings(
    pages: Sequence[IndexedPage], wrapper: Wrapper | None
) -> ItemMapping | None:
    priced = list(filter(has_priced_rows, pages))
    others = [page for page in pages if page not in priced and find_rows(page)]
    if not priced or not others:
        return None
    mapping, _ = induce_mapping(ITEM_TYPES["product_list"], priced, wrapper)
    # Rows with the products' markup are products that have no price.
    others = [p for p in others if not extract_standard_item(to_spec(mapping), p.document)]
    if not others:
        return None
    fallback, _ = induce_mapping(ITEM_TYPES["article_list"], others, wrapper)
    is_dated = any(
        c.name == "datePublished" for a in fallback.attributes for s in a.sources for c in s.columns
    )
    return replace(mapping, fallback=fallback) if is_dated else None


def _map_mixed_articles(
    pages: Sequence[IndexedPage], wrapper: Wrapper | None
) -> ItemMapping | None:
    groups: dict[str, list[IndexedPage]] = {}
    for page in pages:
        page_type = detect_item_type([page])
        groups.setdefault(page_type.name if page_type else "", []).append(page)
    name = max(_DEFINING_ATTRIBUTES, key=lambda name: len(groups.get(name, ())))
    if len(groups.get(name, ())) < _MIN_SUBTYPE_PAGE_COUNT:
        return None
    mapping, _ = induce_mapping(ITEM_TYPES[name], groups[name], wrapper)
    for attribute in (a for a in mapping.attributes if a.name in _DEFINING_ATTRIBUTES[name]):
        others = [p for p in pages if read_attribute(to_spec(attribute), p.document) is None]
        # A recipe always has ingredients. A job or an event may just omit the attribute.
        if others and (name == "recipe" or set(others).isdisjoint(groups[name])):
            fallback, _ = induce_mapping(ITEM_TYPES[_ARTICLE], others, wrapper)
            attributes = (replace(a, required=a is attribute) for a in mapping.attributes)
            return replace(mapping, attributes=tuple(attributes), fallback=fallback)
    return None
