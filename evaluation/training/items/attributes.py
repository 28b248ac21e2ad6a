"""Fit the models of an item type's scored attributes, and score them on held-out sites."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache, partial
from typing import Any

from clustering.dom.parser import parse_page
from clustering.models.loader import LinearModel
from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.runtime.item_sources import select_key_path
from clustering.runtime.items import extract_standard_item
from clustering.runtime.offers import format_amount
from clustering.schemas.definitions import ItemType, ScoredAttribute, ScoredCandidate
from clustering.schemas.induction import POOL_SIZE, induce_cluster_mapping
from clustering.schemas.page import IndexedPage
from clustering.schemas.scoring import build_attribute, compute_value_key, parse_candidates
from clustering.wrappers.model import to_spec
from clustering.wrappers.sample.sampling import draw_pool
from evaluation.corpus import PageSet
from evaluation.training.items.pages import (
    LabeledPage,
    get_fold,
    get_host_group,
    remove_structured_data,
)
from evaluation.training.items.softmax import Choice, Prior, fit_softmax

# The training sites are few, so a feature whose direction is known keeps it in every fit.
_PRIOR_PRECISION = 2.0
_PRIOR_MEANS = {
    r"is_page_title|is_cart_key|is_lowest_of_variants": 2.5,
    r"from_(json_ld|microdata|text)|is_lowest_in_block|is_exact_key|is_negative_without_cart": 1.0,
    r"conflicts_with_text|is_integer_literal|exceeds_adjacent_price|has_child_blocks"
    r"": -0.7,
    r"agrees_with_\w+|(text|tree)_near_\w+|is_first_\w+|is_only_value_of_key|is_emphasized"
    r"|log_repeat_count": 0.7,
    r"has_(label|itemprop|digit|currency|(price|selling|stock)_(name|label))|is_(named\w*|sku_key"
    r"|h1)": 0.7,
    r"title_similarity|in_title|starts_title|in_url|is_brand_link"
    r"|is_marked_by_\w+": 1.0,
    r"text_far_from_\w+|conflicts_with_markup|(word|space)_count|is_hidden|in_(link|option)": -0.7,
    r"in_(card|record|boilerplate|recommendation)|has_other_amount_\w+|is_label|equals_title": -1.5,
    r"is_published|has_author_class|is_author_link|follows_label": 1.5,
    r"in_(site_header|comments|related|figure)|is_modified|follows_other_credit": -1.5,
    r"is_struck|has_regular_(name|label)|is_name_outside_title|is_displayed_as_former|is_unlabeled_word"
    r"|is_negative_with_cart": -2.0,
}


# A label that no candidate has is often wrong itself, so it is weak evidence for "no value".
_UNREACHABLE_WEIGHT = 0.3


class AttributeTrainer:
    """The training examples of `item_type`, and the models fitted on them."""

    def __init__(self, item_type: ItemType, pages: Iterable[LabeledPage]) -> None:
        self.item_type = item_type
        self.choices: dict[str, list[Choice]] = defaultdict(list)
        for page in pages:
            for name, choice in _build_choices(item_type, page):
                self.choices[name].append(choice)
        self._fit_fold = cache(self.fit_attribute)

    def fit_attribute(self, name: str, excluded_fold: int | None = None) -> dict[str, Any]:
        choices = [c for c in self.choices[name] if get_fold(c.group) != excluded_fold]
        return fit_softmax(choices, _get_prior)

    def load_held_out_model(self, group: str, _: str, name: str) -> LinearModel:
        """Return the model of the attribute `name`, fitted without the fold of `group`."""
        model = self._fit_fold(name, get_fold(group))
        return LinearModel(Counter(model["weights"]), model["bias"])

    def extract_held_out(self, pages: Sequence[Page], group: str) -> Iterator[dict[str, Any]]:
        """Yield the item of each of `pages`, which form one cluster of the site `group`."""
        pool = [pages[i] for i in draw_pool(range(len(pages)), [p.url for p in pages], POOL_SIZE)]
        load_model = partial(self.load_held_out_model, group)
        mapping = to_spec(induce_cluster_mapping(self.item_type, pool, None, load_model))
        for page in pages:
            yield extract_standard_item(mapping, Document(parse_page(page), page.url)) or {}


def _get_prior(feature_name: str) -> Prior:
    means = (mean for pattern, mean in _PRIOR_MEANS.items() if re.fullmatch(pattern, feature_name))
    return Prior(_PRIOR_PRECISION, next(means, 0.0))


def _compute_label_key(value_type: str, label: str) -> str:
    return compute_value_key(format_amount(Decimal(label)) if value_type == "price" else label)


def _build_choices(item_type: ItemType, labeled: LabeledPage) -> Iterator[tuple[str, Choice]]:
    page = IndexedPage(Document(parse_page(labeled.page), labeled.page.url))
    selections: dict[str, ScoredCandidate] = {}
    for definition in item_type.attributes:
        if not isinstance(definition, ScoredAttribute) or definition.name not in labeled.labels:
            continue
        candidates = list(definition.collect_candidates(page, selections))
        parsed = parse_candidates(build_attribute(definition, page, candidates), page, candidates)
        keys = [compute_value_key(value) for _, value in parsed]
        # Labels list the preferred value first: a SKU before the shop's internal id.
        accepted = (
            _compute_label_key(definition.type, label) for label in labeled.labels[definition.name]
        )
        expected_key = next((key for key in accepted if key in keys), None)
        if expected_key:
            selections[definition.name] = ScoredCandidate(*parsed[keys.index(expected_key)], 0.0)
        if parsed and (expected_key or not definition.is_always_present):
            outcomes = defaultdict(list)
            for (candidate, _), key in zip(parsed, keys, strict=True):
                outcomes[key].append(candidate.features)
            is_unreachable = bool(labeled.labels[definition.name]) and not expected_key
            weight = labeled.weight * (_UNREACHABLE_WEIGHT if is_unreachable else 1)
            yield definition.name, Choice(outcomes, expected_key, labeled.group, weight)


def compare_page_set(
    trainer: AttributeTrainer,
    page_set: PageSet,
    gold_names: Mapping[str, str],
    is_visible_only: bool,
) -> Iterator[tuple[str, str, Any, Sequence[str], bool]]:
    """Yield (URL, gold name, extracted value, accepted values, whether it is correct).

    Each gold template is taken as a cluster of the right type; a page without one is a lone page.
    """
    gold = page_set.gold()
    value_types = {attribute.name: attribute.type for attribute in trainer.item_type.attributes}
    clusters: dict[str, list[Page]] = defaultdict(list)
    for page in page_set.pages():
        if "item" in (row := gold.get(page.url, {})):
            clusters[row.get("template", page.url)].append(
                remove_structured_data(page) if is_visible_only else page
            )
    for pages in clusters.values():
        is_lone = "template" not in gold[pages[0].url]
        items = trainer.extract_held_out(
            pages, get_host_group(pages[0].url) if is_lone else page_set.name
        )
        for page, item in zip(pages, items, strict=True):
            for gold_name, accepted in gold[page.url]["item"].items():
                name = gold_names[gold_name]
                # The product benchmark counts a missing availability as in stock.
                default = "InStock" if name == "availability" else None
                value = next(iter(select_key_path([item], name.replace("[]", ""))), default)
                keys = {_compute_label_key(value_types[name], label) for label in accepted}
                yield page.url, gold_name, value, accepted, compute_value_key(value) in keys
