"""Product labels: the corpus's gold, and the values that other pages declare in their markup."""

from collections.abc import Iterator
from typing import Any

from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.runtime.items import read_source
from clustering.schemas.candidates import build_json_ld_source
from clustering.schemas.types.product.vocabulary import SCHEMA_TYPES
from clustering.wrappers.model import to_spec
from evaluation.corpus import list_page_sets
from evaluation.training.items.pages import (
    LabeledPage,
    find_page_set,
    get_host_group,
    read_sample,
    remove_structured_data,
)

GOLD_NAMES = {
    "name": "name",
    "price": "price",
    "regular_price": "regularPrice",
    "sku": "sku",
    "availability": "availability",
    "brand": "brand.name",
}
_DECLARED_PATHS = {
    "name": ("text", ["name"]),
    "price": ("price", ["offers.price", "offers.lowPrice"]),
    "sku": ("identifier", ["sku", "offers.sku"]),
    "availability": ("availability", ["offers.availability"]),
    "brand.name": ("identifier", ["brand.name", "brand"]),
}
# One site's pages repeat one template, so together they count as a few lone pages.
_SITE_PAGE_WEIGHT = 0.25


def iter_product_pages() -> Iterator[LabeledPage]:
    """Yield each labelled product page as it is, and without structured data."""
    for page_set in list_page_sets("products"):
        for page, gold in read_sample(page_set):
            if "item" in gold:
                labels = {GOLD_NAMES[name]: values for name, values in gold["item"].items()}
                is_lone = "template" not in gold
                group = get_host_group(page.url) if is_lone else page_set.name
                yield from _label_variants(
                    page, page_set.name, group, labels, 1 if is_lone else _SITE_PAGE_WEIGHT
                )
    for page, gold in read_sample(find_page_set("training", "wcxb")):
        if gold["page_type"] == "product":
            yield from _label_variants(page, "wcxb", get_host_group(page.url), {}, 1)


def _label_variants(
    page: Page, set_name: str, group: str, gold: dict[str, Any], weight: float
) -> Iterator[LabeledPage]:
    declared = _read_declared_labels(page)
    # A declared value is no label for a page that still has it, except where nothing else is.
    markup_labels = {
        name: declared[name] for name in ("availability", "brand.name") if name in declared
    }
    yield LabeledPage(page, set_name, group, markup_labels | gold, weight)
    yield LabeledPage(remove_structured_data(page), set_name, group, declared | gold, weight)


def _read_declared_labels(page: Page) -> dict[str, list[str]]:
    document = Document(parse_page(page), page.url)
    labels = {}
    for name, (value_type, key_paths) in _DECLARED_PATHS.items():
        sources = (to_spec(build_json_ld_source(SCHEMA_TYPES, path)) for path in key_paths)
        values = (
            read_source({"name": name, "type": value_type}, source, document) for source in sources
        )
        if accepted := list(filter(None, values)):
            labels[name] = accepted
    return labels
