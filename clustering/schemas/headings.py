"""Propose sources for the content under a heading, such as "Description" or "Ingredients"."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from clustering.runtime.items import read_source
from clustering.schemas.definitions import ItemSample
from clustering.schemas.details import is_own_content, propose_declared_sources
from clustering.schemas.page import HEADING_TAGS, IndexedPage, Node
from clustering.schemas.sections import is_item_content
from clustering.schemas.selectors import generalize_nodes, get_tag_test, quote_literal
from clustering.schemas.types.article.body import propose_body_sources
from clustering.wrappers.item_mapping import Source
from clustering.wrappers.model import to_spec

_MAX_HEADING_LENGTH = 60
_MAX_WRAPPER_DEPTH = 4
_MAX_WRAPPER_EXTRA_LENGTH = 25  # a button or a date beside the heading
_FOLLOWING_BLOCKS = "following-sibling::*[position() <= 150]"  # bounds a quadratic search
_MIN_PARAGRAPH_LENGTH = 80
_is_text_name = re.compile(r" (?:description|desc|body) ").search
_MIN_CONSTANT_PAGE_COUNT = 2
_DESCRIPTION_HEADING = (
    r"(?:(?:job|property|event|full) )?descri(?:ption|pci[oó]n|ção|zione)|about th(?:is|e) "
    r"(?:property|home|event)|(?:objekt|stellen)?beschreibung|omschrijving|opis|описание|опис|mô tả"
    r"|açıklama|描述|详情|説明"
)


class _Heading(NamedTuple):
    node: Node
    label: str
    wrapper_depth: int  # of the ancestors that hold little else

    @property
    def kind(self) -> tuple[str, str]:
        return self.node.tag, self.node.names


def propose_section_xpaths(
    sample: ItemSample, headings: str, may_have_parts: bool = False
) -> list[str]:
    """Return XPaths of the blocks between a heading that `headings` matches and the next one."""
    pattern = re.compile(rf"(?:{headings})(?!\w)", re.IGNORECASE)
    counts = Counter[str]()
    for page in sample.pages:
        matches = list(_iter_headings(page, pattern))
        kind_counts = Counter(heading.kind for heading in matches)
        for heading in matches:
            # Headings such as "Method: dough" and "Method: filling" divide one section.
            is_part = heading.node.tag in HEADING_TAGS and kind_counts[heading.kind] > 1
            if is_part and heading.node.element.get("class") and may_have_parts:
                return [_build_parts_xpath(heading)]
            counts[_build_section_xpath(heading)] += 1
    return [xpath for xpath, _ in counts.most_common()]


def _iter_headings(page: IndexedPage, pattern: re.Pattern[str]) -> Iterator[_Heading]:
    for run in page.runs:
        label = pattern.match(run.text) if len(run.text) <= _MAX_HEADING_LENGTH else None
        if not label or run.parent.in_link or not is_own_content(page, run.parent):
            continue
        ancestors = list(run.parent.iter_ancestors(_MAX_WRAPPER_DEPTH))
        heading = next((node for node in ancestors if node.tag in HEADING_TAGS), run.parent)
        if heading.start != run.start or heading.text_length > _MAX_HEADING_LENGTH:
            continue
        if heading.tag not in HEADING_TAGS and run.text[label.end() :].strip(" :："):
            continue
        if any(node.tag in ("li", "button", "label") for node in ancestors):  # a tab
            continue
        max_length = heading.text_length + _MAX_WRAPPER_EXTRA_LENGTH * (heading.tag in HEADING_TAGS)
        wrappers = [
            node
            for node in heading.iter_ancestors(_MAX_WRAPPER_DEPTH)
            if node.text_length <= max_length and node.element.find(".//p") is None
        ]
        yield _Heading(heading, label[0], max(0, len(wrappers) - 1))


def _build_section_xpath(heading: _Heading) -> str:
    has_label = f"starts-with(normalize-space(), {quote_literal(heading.label)})"
    anchor = f"//{get_tag_test(heading.node)}[{has_label}]" + "/.." * heading.wrapper_depth
    if heading.node.tag not in HEADING_TAGS:
        return f"({anchor})[last()]/following-sibling::*[normalize-space()][1]"
    tests = " or ".join(f"self::{tag}" for tag in sorted(HEADING_TAGS) if tag <= heading.node.tag)
    has_heading = f"descendant-or-self::*[{tests}][normalize-space()]"
    return (
        f"{anchor}/{_FOLLOWING_BLOCKS}[not({has_heading})]"
        f"[preceding-sibling::*[{has_heading}][1][{has_label}]]"
    )


def _build_parts_xpath(heading: _Heading) -> str:
    """Return the path of the blocks after the first heading that has the class of `heading`."""
    step = f"{heading.node.tag}[@class={quote_literal(heading.node.element.get('class', ''))}]"
    anchor = f"(//{step})[1]" + "/.." * heading.wrapper_depth
    return f"{anchor}/{_FOLLOWING_BLOCKS}[not(descendant-or-self::{step})]"


def _find_text_block(page: IndexedPage) -> Node | None:
    """Return the container of the first paragraph after the title, if it excludes the title."""
    runs = (
        r for r in page.runs if r.start >= page.title.end and len(r.text) >= _MIN_PARAGRAPH_LENGTH
    )
    run = next((run for run in runs if is_item_content(page, run.parent)), None)
    if run is None:
        return None
    nodes = [node for node in run.parent.iter_ancestors() if not node.contains(page.title)]
    named = [node for node in nodes if _is_text_name(node.names)]
    block = named[0] if named else nodes[-1]
    return None if block.tag == "p" else block


def _locate_text_blocks(sample: ItemSample) -> list[str]:
    nodes = [_find_text_block(page) for page in sample.pages]
    tags = {get_tag_test(n) for n in nodes if n and not n.names and n.element.find("p") is not None}
    if len(tags) != 1 or len(nodes) == 1 or any(node and node.names for node in nodes):
        return generalize_nodes(sample.pages, nodes)
    # The position of an element without a class depends on the optional ones before it.
    step = f"{tags.pop()}[p][string-length(normalize-space()) >= {_MIN_PARAGRAPH_LENGTH}]"
    parents = [node.parent if node else None for node in nodes]
    return [f"{xpath}/{step}" for xpath in generalize_nodes(sample.pages, parents)]


def discard_constant_sources(sample: ItemSample, sources: Iterable[Source]) -> Iterator[Source]:
    """Yield `sources`, except those with one text on every page: that is a notice of the site."""
    attribute = {"name": "description", "type": "rich_text"}
    for source in sources:
        values = (read_source(attribute, to_spec(source), page.document) for page in sample.pages)
        texts = list(filter(None, values))
        if len(set(texts)) > 1 or len(texts) < _MIN_CONSTANT_PAGE_COUNT:
            yield source


def propose_long_description_sources(
    sample: ItemSample, schema_types: tuple[str, ...], prefers_declared: bool = False
) -> Iterator[Source]:
    """Yield the section under a description heading, or else the main text.

    JSON-LD often has only a summary, so it comes first only with `prefers_declared`.
    """
    declared = list(propose_declared_sources(sample, schema_types, ["description"]))
    yield from declared if prefers_declared else ()
    for xpath in propose_section_xpaths(sample, _DESCRIPTION_HEADING):
        yield Source(xpath=xpath, separator="\n")
    blocks = [Source(xpath=xpath) for xpath in _locate_text_blocks(sample)]
    yield from discard_constant_sources(sample, [*blocks, *declared])
    if not blocks:
        bodies = propose_body_sources(sample)
        long_bodies = (s for s in bodies if s.xpath or len(s.value) >= _MIN_PARAGRAPH_LENGTH)
        yield from discard_constant_sources(sample, long_bodies)
