"""Labelled pages for the item models, and their variant without structured data."""

import pickle
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit
from zlib import crc32

from lxml import etree

from clustering.dom.parser import parse_page
from clustering.pages import Page
from evaluation.corpus import PageSet, list_page_sets

FOLD_COUNT = 8
_SAMPLED_PAGES_PER_TEMPLATE = 12


@dataclass(frozen=True)
class LabeledPage:
    page: Page
    set_name: str
    group: str  # the site or host; a fold holds whole groups
    labels: Mapping[str, Sequence[str]]  # the accepted values by attribute name; [] for none
    weight: float = 1.0


def get_fold(group: str) -> int:
    return crc32(group.encode()) % FOLD_COUNT


def get_host_group(url: str) -> str:
    """Return the host's longest label, so that a retailer's national sites form one group."""
    return max((urlsplit(url).hostname or "").split(".")[:-1] or [""], key=len)


def find_page_set(directory: str, name: str) -> PageSet:
    return next(page_set for page_set in list_page_sets(directory) if page_set.name == name)


def read_sample(page_set: PageSet) -> list[tuple[Page, dict[str, Any]]]:
    """Return a few pages of each template of `page_set` with their gold, or all lone pages."""
    path = page_set.warc().with_suffix(".sample.pickle")
    if not path.exists():
        path.write_bytes(pickle.dumps(list(_draw_sample(page_set))))
    sample: list[tuple[Page, dict[str, Any]]] = pickle.loads(path.read_bytes())
    return sample


def _draw_sample(page_set: PageSet) -> Iterator[tuple[Page, dict[str, Any]]]:
    gold, counts = page_set.gold(), Counter[str]()
    for page in sorted(page_set.pages(), key=lambda page: crc32(page.url.encode())):
        template = gold.get(page.url, {}).get("template", page.url)
        counts[template] += 1
        if page.url in gold and counts[template] <= _SAMPLED_PAGES_PER_TEMPLATE:
            yield page, gold[page.url]


def remove_structured_data(page: Page) -> Page:
    """Return `page` without its JSON-LD, microdata and OpenGraph."""
    root: Any = parse_page(page)
    for element in root.xpath(
        '//script[contains(@type, "ld+json")] | //meta[@property or @itemprop] | //link[@itemprop]'
    ):
        element.clear(keep_tail=True)
    for element in root.xpath("//*[@itemprop or @itemscope or @itemtype]"):
        for name in ("itemprop", "itemscope", "itemtype", "content"):
            element.attrib.pop(name, None)
    return Page(
        page.url, etree.tostring(root, method="html", encoding="utf-8"), "text/html; charset=utf-8"
    )
