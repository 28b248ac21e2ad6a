"""Fit the model that decides a page's item type, and score it on sites left out of the fit."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from clustering.dom.parser import parse_page
from clustering.models.loader import LinearModel
from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.schemas.detection import compute_type_features, select_type_name
from clustering.schemas.page import IndexedPage
from evaluation.corpus import list_page_sets
from evaluation.training.items.pages import (
    FOLD_COUNT,
    find_page_set,
    get_fold,
    get_host_group,
    read_sample,
    remove_structured_data,
)
from evaluation.training.items.softmax import Choice, Prior, fit_softmax

# The first pattern that matches "SET:TEMPLATE" gives its type: "" for no item, None if ambiguous.
_TEMPLATE_TYPES = {
    r".*:(single-\d+|redirect|home|page|text/page|quick-view|attachment|)": None,
    r".*:product-list/(empty|catalogue|subcategories)|app-mediawiki:article": None,
    r".*:(video|project|session/.*|entr(y|ies)/.*|guide|.*-archive|title-list|video-entry)": None,
    r"(opencookbook-wp:article|punchedpotatoes-hugo:post|.*:recipe)": "recipe",
    r"(opencookbook|punchedpotatoes).*:.*list.*|.*:recipe-list|pyvideo:home-list": None,
    r".*:product(/(product|standard|landing))?": "product",
    r".*:(product-list.*|collection|grid/.*)|(argon40|floweressences).*:category": "product_list",
    r".*:(post|article(/.*)?|text/article|news-entry|blog-post)": "article",
    r".*:(post-list|list/.*|blog|blog-list|home-list|news-list)": "article_list",
    r".*:(topic|thread|forum-thread)": "forum_thread",
    r".*:(text/)?job": "job_posting",
    r".*:property": "real_estate",
    r".*:(event|talk)": "event",
    r".*": "",
}
_WCXB_TYPES = {
    "article": "article",
    "product": "product",
    "forum": "forum_thread",
    "collection": "product_list",
    "service": "",
    "documentation": "",
}
_LONE_SETS = {("products", "lone-zyte"): "product", ("articles", "lone-fundus"): "article"}
_ARTICLE_SITE_SETS = ("sites-cleanportaleval", "sites-daniel", "sites-dragnet")
_SWDE_TYPES = {"job": "job_posting", "camera": "product", "book": "product", "auto": None}
_PAGES_PER_TEMPLATE = 4
_SITE_PAGE_WEIGHT = 0.6
_MAX_PAGES_PER_WCXB_TYPE = 150
# Few sites have each type, so priors give the features of known direction most of their weight.
_PRIORS = {
    r"subtype:bias": Prior(2.0, -5.0),
    r"subtype:is_declared": Prior(4.0, 9.0),
    r"subtype:(label_count|in_url|in_body_class)": Prior(2.0, 2.5),
    r"subtype:\w+": Prior(2.0, 1.0),
    r"(recipe|event|job_posting|real_estate):bias": Prior(2.0),
    r"forum_thread:(has_replies|post\w+)|article:header_has_\w+": Prior(2.0, 1.5),
    r"\w+:own_\w+": Prior(2.0, 2.0),
    r"(\w+:)?bias": Prior(0.1),
    r"is_declared": Prior(2.0, 3.5),
    r"label_count": Prior(4.0, 2.5),
    r"\w+": Prior(2.0, 1.2),
    r"product:((price|cart|quantity)_near_title|has_main_cart_button)": Prior(2.0, 1.2),
    r"product:has_own_\w+": Prior(2.0, 1.5),
    r"article:((date|timestamp|author)_near_title|main_prose_\w+|has_(published|date)_\w+)": Prior(
        2.0, 0.7
    ),
    r"list:(record_text_fraction|records_after_title|has_pagination|title_is_link)": Prior(
        2.0, 1.0
    ),
    r"product_list:record_price_count|article_list:linked_heading_count": Prior(2.0, 1.0),
    r"(product|article):record_text_fraction|list:(main_prose_length|cart_near_title)": Prior(
        2.0, -1.5
    ),
    r".*": Prior(2.0),
}


@dataclass(frozen=True)
class TypeExample:
    cluster: str  # the set's name and the template, or the URL of a lone page
    set_name: str
    type_name: str
    has_markup: bool
    choice: Choice


class _TypedPage(NamedTuple):
    page: Page
    cluster: str
    set_name: str
    group: str
    type_name: str | None


def _iter_site_pages() -> Iterator[_TypedPage]:
    for page_set in list_page_sets("templates"):
        for page, gold in read_sample(page_set):
            cluster = f"{page_set.name}:{gold['template']}"
            type_name = next(t for p, t in _TEMPLATE_TYPES.items() if re.fullmatch(p, cluster))
            yield _TypedPage(page, cluster, "sites", page_set.name, type_name)
    for page_set in list_page_sets("fields"):
        if page_set.name.startswith("swde-"):
            type_name = _SWDE_TYPES.get(page_set.name.split("-")[1], "")
            for page, _ in read_sample(page_set):
                yield _TypedPage(page, page_set.name, "sites", page_set.name, type_name)
    for name in _ARTICLE_SITE_SETS:
        for page, _ in read_sample(find_page_set("content", name)):
            group = get_host_group(page.url)
            yield _TypedPage(page, f"{name}:{group}", "sites", group, "article")


def _iter_lone_pages() -> Iterator[_TypedPage]:
    for (directory, name), type_name in _LONE_SETS.items():
        for page, _ in read_sample(find_page_set(directory, name)):
            yield _TypedPage(page, page.url, name, get_host_group(page.url), type_name)
    counts = Counter[str]()
    for page, gold in read_sample(find_page_set("training", "wcxb")):
        counts[label := gold["page_type"]] += 1
        if counts[label] <= _MAX_PAGES_PER_WCXB_TYPE:
            yield _TypedPage(
                page, page.url, "wcxb", get_host_group(page.url), _WCXB_TYPES.get(label)
            )


def build_type_examples() -> list[TypeExample]:
    """Return the examples. Pages of whole sites also give one without structured data."""
    examples, counts = [], Counter[str]()
    for page, cluster, set_name, group, type_name in chain(_iter_site_pages(), _iter_lone_pages()):
        counts[cluster] += 1
        if type_name is None or counts[cluster] > _PAGES_PER_TEMPLATE:
            continue
        is_declared = re.search(rb"ld\+json|itemtype=|og:type", page.body)
        variants = (
            [page, remove_structured_data(page)] if is_declared and set_name != "wcxb" else [page]
        )
        for variant in variants:
            features = compute_type_features(IndexedPage(Document(parse_page(variant), page.url)))
            weight = (1.0 if cluster == page.url else _SITE_PAGE_WEIGHT) / len(variants)
            choice = Choice({n: [f] for n, f in features.items()}, type_name or None, group, weight)
            examples.append(TypeExample(cluster, set_name, type_name, variant is page, choice))
    return examples


def _get_prior(feature_name: str) -> Prior:
    return next(prior for pattern, prior in _PRIORS.items() if re.fullmatch(pattern, feature_name))


def fit_type_model(examples: list[TypeExample], excluded_fold: int | None = None) -> dict[str, Any]:
    choices = [e.choice for e in examples if get_fold(e.choice.group) != excluded_fold]
    return fit_softmax(choices, _get_prior)


def predict_held_out(examples: list[TypeExample]) -> Iterator[tuple[TypeExample, str]]:
    """Yield one example of each cluster, with the type that a fit without its fold gives it."""
    for fold in range(FOLD_COUNT):
        fitted = fit_type_model(examples, fold)
        model = LinearModel(Counter(fitted["weights"]), fitted["bias"])
        clusters = defaultdict(list)
        for example in examples:
            if get_fold(example.choice.group) == fold:
                clusters[example.cluster, example.has_markup].append(example)
        for members in clusters.values():
            features = [{n: f[0] for n, f in e.choice.outcomes.items()} for e in members]
            yield members[0], select_type_name(features, model)
