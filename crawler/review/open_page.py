"""The block labels and block counts of a page that is open in the user's browser."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

from lxml import etree
from msgspec import Meta, Struct

from clustering.cleaning import PAPER_NORMS, BlockLabel, Cleaned, Cleaner, Mark, Norm
from clustering.cleaning.norms import find_norm_violations
from clustering.dom.blocks import Counts, count_tags, find_top_level_blocks, format_css_step
from clustering.dom.parser import Element, parse_page, repair_tree
from clustering.pages import Page
from clustering.runtime.urls import get_site_name
from crawler.report.noise import find_noise_elements
from crawler.report.rendering import format_excerpt
from crawler.report.views import SiteViews
from crawler.review.marks import MarkEffect, measure_marks
from crawler.store.database import Database
from crawler.system.console import format_count

# The bookmarklet numbers the elements of the copy that it sends. Responses use those numbers.
_NUMBER_ATTRIBUTE = "data-pagekin"
_TBODY = re.compile(r"</?tbody[^<>]*>")
# More frames than this could not be distinguished on a page.
_MAX_FRAME_COUNT = 300
_MAX_SELECTABLE_ELEMENT_COUNT = 30_000


class PagePayload(Struct):
    url: Annotated[str, Meta(pattern=r"^[!-~]+\Z")]
    html: str
    marks: dict[Annotated[str, Meta(pattern=r"^[!-~]{1,200}\Z")], Mark] = {}  # not yet stored
    confirmed: bool = False  # the user accepts that the marks empty pages


@dataclass(frozen=True)
class Block:
    number: str
    parent: int | None  # its index among the page's blocks
    is_framed: bool  # it is among the fewest blocks that account for the page
    name: str
    key: str
    keep: bool
    category: str
    reason: str
    excerpt: str


@dataclass(frozen=True)
class Cleaning:
    title: str
    html: str
    note: str
    scope: str  # the pages that a mark will apply to
    blocks: list[Block]  # in document order
    hidden: list[str]  # the elements to hide, so that the open page shows only what is kept
    containers: list[str]  # the ancestors of what is kept


@dataclass(frozen=True)
class MeasuredBlock:
    number: str
    name: str
    counts: Counts
    excesses: list[str]


@dataclass(frozen=True)
class Measurement:
    site_type: str
    norm: Norm
    page: Counts
    blocks: list[MeasuredBlock]


@dataclass(frozen=True)
class OpenPage:
    payload: PagePayload
    store: Database
    site: SiteViews | None  # None if the store knows nothing of it

    @cached_property
    def page(self) -> Page:
        return Page.from_document(self.payload.html, self.payload.url)

    @cached_property
    def cluster_id(self) -> str | None:
        if self.site is None:
            return None
        if (index := self.site.index_of.get(self.payload.url)) is not None:
            return self.site.result.placements[index].cluster
        classify = self.site.result.build_candidates().classify
        # A browser adds the <tbody> that the site may not have sent.
        candidate = classify(self.page) or classify(
            _TBODY.sub("", self.payload.html), self.payload.url
        )
        return candidate.cluster if candidate else None

    @cached_property
    def cleaner(self) -> Cleaner:
        return self.site.result.build_cleaner(self.cluster_id) if self.site else Cleaner()

    @cached_property
    def cleaned(self) -> Cleaned:
        cleaner = replace(self.cleaner, marks={**self.cleaner.marks, **self.payload.marks})
        return cleaner.clean_tree(self._root, self.page.url)

    @cached_property
    def mark_effect(self) -> MarkEffect:
        result = self.site.result if self.site else None
        return measure_marks(self.payload.marks, self.page, result, self.cluster_id)

    @cached_property
    def labels(self) -> list[BlockLabel]:
        """The label of every block that the user can mark, in document order."""
        framed = {label.element for label in self.cleaned.blocks[:_MAX_FRAME_COUNT]}
        elements = (
            element
            for index, element in enumerate(self._root.iter(etree.Element))
            if index < _MAX_SELECTABLE_ELEMENT_COUNT or element in framed
            if element.get(_NUMBER_ATTRIBUTE) and element.tag != "body"
        )
        return self.cleaned.get_block_labels(elements)

    @cached_property
    def _root(self) -> Element:
        return repair_tree(parse_page(self.page))

    def build_cleaning(self) -> Cleaning:
        cleaned = self.cleaned
        framed = {label.element for label in cleaned.blocks[:_MAX_FRAME_COUNT]}
        indices = {label.element: index for index, label in enumerate(self.labels)}
        blocks = [
            Block(
                label.element.get(_NUMBER_ATTRIBUTE, ""),
                next((indices[e] for e in label.element.iterancestors() if e in indices), None),
                label.element in framed,
                label.name,
                label.key,
                label.keep,
                label.category,
                label.reason,
                format_excerpt(label.excerpt),
            )
            for label in self.labels
        ]
        noise = find_noise_elements(cleaned.blocks)
        hidden, containers = _get_numbers(noise.removed), _get_numbers(noise.containers)
        scope = self._describe_scope()
        return Cleaning(
            cleaned.title, cleaned.html, cleaned.note, scope, blocks, hidden, containers
        )

    def build_measurement(self) -> Measurement:
        site_type = self.cleaner.site_type
        norm = self.cleaner.norm or PAPER_NORMS[site_type]
        root, blocks = self._root, []
        for block in find_top_level_blocks(root)[:_MAX_FRAME_COUNT]:
            counts = count_tags(block)
            violations = list(find_norm_violations(counts, norm, site_type).values())
            blocks.append(
                MeasuredBlock(
                    block.get(_NUMBER_ATTRIBUTE, ""), format_css_step(block), counts, violations
                )
            )
        return Measurement(site_type, norm, count_tags(root), blocks)

    def _describe_scope(self) -> str:
        if self.site and self.cluster_id:
            cluster = self.site.result.find_cluster(self.cluster_id)
            stored = format_count(cluster.size, "stored page")
            return f"every page of the template {cluster.name} ({stored})"
        return f"every page of {get_site_name(self.payload.url)} that has the same block"


def _get_numbers(elements: Iterable[Element]) -> list[str]:
    return [number for element in elements if (number := element.get(_NUMBER_ATTRIBUTE))]
