"""Induce the item mappings of a site's clusters."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from lxml import etree

from clustering.pages import Page, PageSource
from clustering.runtime.document import Document
from clustering.runtime.items import read_source
from clustering.schemas.cluster_types import drop_oversized_pages
from clustering.schemas.definitions import ItemType, ScoredAttribute
from clustering.schemas.fields import name_item_fields
from clustering.schemas.mapping import ModelLoader, induce_mapping
from clustering.schemas.mixtures import induce_mixed_mapping
from clustering.schemas.page import IndexedPage
from clustering.schemas.registry import ITEM_TYPES
from clustering.schemas.scoring import compute_value_key, load_item_model
from clustering.wrappers.coverage import add_coverages, count_matches
from clustering.wrappers.induction import build_example_rows
from clustering.wrappers.item_mapping import ItemMapping
from clustering.wrappers.model import Wrapper, to_spec
from clustering.wrappers.sample.sampling import draw_pool, parse_documents

# Indexing a page costs about five parses, and checking one against a mapping about two.
SAMPLE_SIZE = 10
POOL_SIZE = 100
_MAX_ADDED_PAGES = 14
_PAGES_PER_LAYOUT = 2
_OFFER_NAME = re.compile(r"price|sku|stock|sold")
_CONTEXT_DEPTH = 3
_MAX_CONTEXT_SIZE = 60


def add_item_mappings(
    pages: PageSource,
    groups: Mapping[str, Sequence[int]],
    wrappers: Mapping[str, Wrapper],
    detected_types: Mapping[str, str],
    user_types: Mapping[str, str],
) -> dict[str, Wrapper]:
    """Return the wrapper, with its item mapping, of each cluster in `groups` that has a type.

    `user_types` has the type names that replace `detected_types`, by cluster id.
    """
    jobs = {
        cluster: (
            draw_pool(groups[cluster], pages.urls, _get_pool_size(ITEM_TYPES[name])),
            (name, wrappers[cluster], cluster not in user_types),
        )
        for cluster, name in {**detected_types, **user_types}.items()
        if cluster in groups and name in ITEM_TYPES
    }
    mapped = dict(zip(jobs, pages.run(_add_mapping, jobs.values()), strict=True))
    return _measure_added_fields(pages, groups, mapped)


def _measure_added_fields(
    pages: PageSource, groups: Mapping[str, Sequence[int]], wrappers: dict[str, Wrapper]
) -> dict[str, Wrapper]:
    """Return `wrappers` with a coverage on the fields that were added for item attributes."""
    added = {
        cluster: Wrapper(fields=fields)
        for cluster, wrapper in wrappers.items()
        if (fields := tuple(field for field in wrapper.fields if not field.coverage))
    }
    counts = count_matches(pages, list(added.values()), [groups[cluster] for cluster in added])
    for (cluster, unmeasured), page_counts in zip(added.items(), counts, strict=True):
        fields = tuple(field for field in wrappers[cluster].fields if field.coverage)
        measured = add_coverages(unmeasured, list(page_counts.values())).fields
        fields = (*fields[:1], *measured, *fields[1:])  # they rank next after the title
        wrappers = wrappers | {cluster: replace(wrappers[cluster], fields=fields)}
    return wrappers


def _get_pool_size(item_type: ItemType) -> int:
    is_scored = any(isinstance(attribute, ScoredAttribute) for attribute in item_type.attributes)
    return POOL_SIZE if is_scored else SAMPLE_SIZE


def _add_mapping(pool: list[Page], argument: tuple[str, Wrapper, bool]) -> Wrapper:
    type_name, wrapper, is_detected = argument
    mapping, documents = _induce_from_pool(
        ITEM_TYPES[type_name],
        drop_oversized_pages(pool),
        wrapper,
        load_item_model,
        may_mix_types=is_detected,
    )
    named = name_item_fields(replace(wrapper, item=mapping), documents)
    if len(named.fields) == len(wrapper.fields):
        return named
    return replace(named, example_rows=build_example_rows(named, documents))


def induce_cluster_mapping(
    item_type: ItemType,
    pool: Sequence[Page],
    wrapper: Wrapper | None,
    load_attribute_model: ModelLoader = load_item_model,
) -> ItemMapping:
    """Return the mapping for the first pages of `pool` and for later ones with other markup."""
    return _induce_from_pool(item_type, pool, wrapper, load_attribute_model)[0]


def _induce_from_pool(
    item_type: ItemType,
    pool: Sequence[Page],
    wrapper: Wrapper | None,
    load_attribute_model: ModelLoader,
    may_mix_types: bool = False,
) -> tuple[ItemMapping, list[Document]]:
    sample = [IndexedPage(document) for document in parse_documents(pool[:SAMPLE_SIZE])]
    if may_mix_types and (mixed := induce_mixed_mapping(item_type, sample, wrapper)):
        return mixed, [page.document for page in sample]
    mapping, _ = induce_mapping(item_type, sample, wrapper, load_attribute_model)
    scored_names = {a.name for a in item_type.attributes if isinstance(a, ScoredAttribute)}
    attributes = [
        to_spec(a) for a in mapping.attributes if a.name in scored_names or a.type == "currency_raw"
    ]
    layout_counts = Counter(
        trait for page in sample for trait in _describe_layout(attributes, page.document)
    )
    added: list[IndexedPage] = []
    for page in pool[SAMPLE_SIZE:]:
        for document in parse_documents([page]):
            layout = _describe_layout(attributes, document)
            if any(layout_counts[trait] < _PAGES_PER_LAYOUT for trait in layout):
                layout_counts.update(layout)
                added.append(IndexedPage(document))
        if len(added) == _MAX_ADDED_PAGES:
            break
    if added:
        mapping, _ = induce_mapping(item_type, sample + added, wrapper, load_attribute_model)
    return mapping, [page.document for page in sample + added]


def _describe_layout(attributes: Sequence[Mapping[str, Any]], document: Document) -> set[object]:
    """Return which sources have a value and agree, and the markup around each displayed price."""
    layout: set[object] = set()
    for attribute in attributes:
        keys = [
            compute_value_key(read_source(attribute, s, document)) for s in attribute["sources"]
        ]
        layout.add((attribute["name"], *(keys.index(key) if key else None for key in keys)))
        if attribute["type"] == "availability":
            layout.add(tuple(keys))
        if attribute["type"] == "currency_raw":
            layout.update(_iter_context(attribute["sources"], document))
        if attribute["name"] == "name":  # for an offer that no sampled page had
            context = _iter_context(attribute["sources"], document)
            layout.update(name for _, names in context for name in _OFFER_NAME.findall(names))
    return layout


def _iter_context(
    sources: Sequence[Mapping[str, Any]], document: Document
) -> Iterator[tuple[str, str]]:
    """Yield the tag and class of the elements around the first match of each HTML source."""
    for source in (source for source in sources if "kind" not in source):
        elements = (match for match in document.select(source["xpath"]) if etree.iselement(match))
        for element in islice(elements, 1):
            container = [element, *islice(element.iterancestors(), _CONTEXT_DEPTH)][-1]
            for descendant in islice(container.iter("*"), _MAX_CONTEXT_SIZE):
                yield str(descendant.tag), re.sub(r"\d", "", descendant.get("class", ""))
