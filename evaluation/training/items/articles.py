"""Article labels: the corpus's gold items, and the titles, authors and dates of the WCXB pages."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.runtime.bylines import parse_byline
from clustering.runtime.document import Document
from clustering.runtime.items import read_source
from clustering.schemas.candidates import build_json_ld_source
from clustering.schemas.types.article.context import PAGE_SCHEMA_TYPES
from clustering.wrappers.model import to_spec
from evaluation.corpus import list_page_sets
from evaluation.training.items.pages import (
    LabeledPage,
    find_page_set,
    get_host_group,
    read_sample,
    remove_structured_data,
)

GOLD_NAMES = {"headline": "headline", "author": "authors", "date": "datePublished"}
# One site's pages repeat one template, so together they count as a few lone pages.
_SITE_PAGE_WEIGHT = 0.25
# WCXB is nearly all English blogs, and has six times the pages of the multilingual news set.
_WCXB_PAGE_WEIGHT, _NEWS_PAGE_WEIGHT = 0.3, 4.0


def iter_article_pages() -> Iterator[LabeledPage]:
    """Yield each labelled article as it is, and without structured data."""
    for page_set in list_page_sets("articles"):
        for page, gold in read_sample(page_set):
            if "item" in gold:
                labels = {GOLD_NAMES[n]: values for n, values in gold["item"].items()}
                is_lone = "template" not in gold
                group = get_host_group(page.url) if is_lone else page_set.name
                weight = _NEWS_PAGE_WEIGHT if is_lone else _SITE_PAGE_WEIGHT
                yield from _label_variants(page, page_set.name, group, labels, weight)
    for page, gold in read_sample(find_page_set("training", "wcxb")):
        if gold["page_type"] == "article":
            labels, group = _convert_wcxb_labels(page, gold), get_host_group(page.url)
            yield from _label_variants(page, "wcxb", group, labels, _WCXB_PAGE_WEIGHT)


def _convert_wcxb_labels(page: Page, gold: Mapping[str, Any]) -> dict[str, Sequence[str]]:
    # WCXB's date is the displayed one, which is often that of an update.
    source = to_spec(build_json_ld_source(PAGE_SCHEMA_TYPES, "datePublished"))
    declared_date = read_source(
        {"name": "date", "type": "date"}, source, Document(parse_page(page))
    )
    date = declared_date or gold["date"]
    return {
        "headline": [gold["title"]] if gold["title"] else [],
        "datePublished": [date] if date else [],
        "authors": parse_byline(gold["author"] or ""),
    }


def _label_variants(
    page: Page, set_name: str, group: str, labels: Mapping[str, Sequence[str]], weight: float
) -> Iterator[LabeledPage]:
    yield LabeledPage(page, set_name, group, labels, weight)
    yield LabeledPage(remove_structured_data(page), set_name, group, labels, weight)
