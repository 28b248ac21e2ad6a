"""Detect the item type of each of a site's clusters."""

from collections.abc import Sequence
from itertools import tee
from typing import NamedTuple

from clustering.pages import Page, PageSource
from clustering.schemas.detection import detect_item_type
from clustering.schemas.listings import has_priced_rows
from clustering.schemas.page import IndexedPage
from clustering.schemas.registry import ITEM_TYPES
from clustering.wrappers.sample.sampling import draw_pool, parse_documents

# The most pages of a cluster that are read. Indexing one costs about five parses.
DETECTION_SIZE = 8
# A larger page takes seconds to index, and shows no more of its template than a short one.
_MAX_PAGE_BYTES = 2 * 2**20
_MIN_PAGE_COUNT = 2


class _Detection(NamedTuple):
    type_name: str  # "" for no item
    has_prices: bool  # in the rows of a product list


class ClusterTypeDetector:
    """Detects item types for groups of indices into `pages`, and caches the results."""

    def __init__(self, pages: PageSource) -> None:
        self._pages = pages
        self._detections: dict[tuple[int, ...], _Detection] = {}

    def __call__(self, groups: Sequence[Sequence[int]]) -> list[str]:
        """Return the type name of each of `groups`, which are all of the site's; "" for no item."""
        samples = [tuple(draw_pool(group, self._pages.urls, DETECTION_SIZE)) for group in groups]
        new_samples = [sample for sample in samples if sample not in self._detections]
        detections = self._pages.run(_detect_type, ((sample, None) for sample in new_samples))
        self._detections.update(zip(new_samples, detections, strict=True))
        return _resolve_listing_types([self._detections[sample] for sample in samples])


def drop_oversized_pages(pages: list[Page]) -> list[Page]:
    """Return `pages` without those above `_MAX_PAGE_BYTES`, if enough others remain."""
    others = [page for page in pages if len(page.body) <= _MAX_PAGE_BYTES]
    return others if len(others) >= _MIN_PAGE_COUNT else pages


def _detect_type(pages: list[Page], _: None) -> _Detection:
    documents = (d for page in drop_oversized_pages(pages) for d in parse_documents([page]))
    indexed, reread = tee(map(IndexedPage, documents))
    item_type = detect_item_type(indexed)
    name = item_type.name if item_type else ""
    return _Detection(name, name == "product_list" and any(map(has_priced_rows, reread)))


def _resolve_listing_types(detections: Sequence[_Detection]) -> list[str]:
    """Return each cluster's type name. Without prices or products, a site lists its articles."""
    base_names = {ITEM_TYPES[name].base_type or name for name, _ in detections if name}
    lists_articles = "article" in base_names and "product" not in base_names
    return [
        "article_list" if name == "product_list" and lists_articles and not has_prices else name
        for name, has_prices in detections
    ]
