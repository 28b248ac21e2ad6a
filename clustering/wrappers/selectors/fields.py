"""Turn ranked proposals into unnamed fields and record groups with selectors."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from clustering.wrappers.model import Field
from clustering.wrappers.proposals.types import (
    FieldProposal,
    GroupProposal,
    ScoredGroup,
    ScoredProposal,
)
from clustering.wrappers.sample.counting import group_by
from clustering.wrappers.sample.nodes import TEXT
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.steps import Step, is_identifier
from clustering.wrappers.selectors.rows import learn_row_selector
from clustering.wrappers.selectors.search import SelectorFinder

EXAMPLE_COUNT = 3
_MAX_EXAMPLE_CHARS, _MAX_EXAMPLE_ITEMS = 160, 5


def find_selectors(
    ranked: Iterable[ScoredProposal], finder: SelectorFinder
) -> Iterator[tuple[ScoredProposal, Field]]:
    """Yield each of `ranked` that has a selector of its own, with its unnamed field."""
    seen = set()
    for item in ranked:
        field = build_field(item.proposal, finder)
        if field and (key := (field.xpath, field.json_path, field.pattern)) not in seen:
            seen.add(key)
            yield item, field


def build_field(proposal: FieldProposal, finder: SelectorFinder) -> Field | None:
    """Return `proposal` as an unnamed field, or None if no selector matches its nodes."""
    path = Step(proposal.script_xpath, None) if proposal.json_path else _find_path(proposal, finder)
    if path is None:
        return None
    xpath, css = path.xpath, path.css
    for other in filter(None, (build_field(p, finder) for p in proposal.alternatives)):
        if other.xpath not in xpath.split(" | "):
            xpath, css = f"{xpath} | {other.xpath}", css and other.css and f"{css}, {other.css}"
    fallbacks = (
        build_field(replace(fallback, continuation=proposal.continuation), finder)
        for fallback in proposal.fallbacks
    )
    examples = dict.fromkeys(truncate_value(", ".join(v)) for v in proposal.values.values())
    return Field(
        name="",
        xpath=xpath,
        css=css,
        type=proposal.type,
        many=proposal.many,
        json_path=proposal.json_path or None,
        prefix=proposal.prefix,
        suffix=proposal.suffix,
        pattern=proposal.pattern,
        examples=tuple(islice(examples, EXAMPLE_COUNT)),
        fallbacks=tuple(replace(field, examples=()) for field in fallbacks if field),
    )


def _find_path(proposal: FieldProposal, finder: SelectorFinder) -> Step | None:
    path = finder.find_selector(proposal.nodes)
    if path is None and proposal.type == "rich_text" and not finder.is_row_scoped:
        path = finder.find_fragment_selector(proposal.nodes)
    if path is None:
        return None
    if proposal.continuation:  # `path` starts at a later sibling of the row
        path = Step(proposal.continuation.xpath + path.xpath[1:], None)
    css = path.css or None
    if proposal.lazy_source:
        return _build_lazy_image_path(path, proposal.lazy_source)
    if attribute := proposal.attribute:
        parent = "" if path.xpath == "." else f"{path.xpath}/"
        return Step(f"{parent}@{attribute}", css and f"{css}::attr({attribute})")
    if proposal.inner_step:
        path = path.join_step(proposal.inner_step, "//" if proposal.many else "/")
        return Step(path.xpath, css and path.css)
    is_single_text = proposal.nodes[0].tag == TEXT and not path.xpath.endswith("text()")
    return Step(path.xpath, None if is_single_text else css)


def _build_lazy_image_path(images: Step, lazy_source: str) -> Step:
    """Return a path to `lazy_source` of each of `images`, or to its `src` where it has none."""
    xpath = f"{images.xpath}/@src[not(../{lazy_source})] | {images.xpath}/{lazy_source}"
    name = lazy_source.removeprefix("@")
    css = f"{images.css}:not([{name}])::attr(src), {images.css}::attr({name})"
    return Step(xpath, css if images.css and is_identifier(name) else None)


def find_row_selector(group: GroupProposal, finder: SelectorFinder) -> Step | None:
    """Return a selector for the rows of `group`: exact if possible, or else approximate."""
    if group.json_path:
        return Step(group.script_xpath, None)
    return (
        finder.find_selector(group.rows, is_exact=True)
        or learn_row_selector(finder.sample, group.rows)
        or finder.find_selector(group.rows)
    )


def find_column_selectors(group: ScoredGroup, sample: Sample) -> dict[ScoredProposal, Field]:
    """Return an unnamed field, relative to its row, for each column of `group` that has one."""
    fields: dict[ScoredProposal, Field] = {}
    for part, columns in group_by(group.columns, lambda c: c.proposal.continuation).items():
        finder = SelectorFinder(sample, list(part.rows) if part else group.proposal.rows)
        fields.update(find_selectors(columns, finder))
    return {column: fields[column] for column in group.columns if column in fields}


def truncate_value(value: Any) -> Any:
    """Return `value` with its texts and lists shortened for display."""
    if isinstance(value, dict):
        return {name: truncate_value(item) for name, item in value.items()}
    if isinstance(value, list):
        return [truncate_value(item) for item in value[:_MAX_EXAMPLE_ITEMS]]
    if isinstance(value, str) and len(value) > _MAX_EXAMPLE_CHARS:
        return value[: _MAX_EXAMPLE_CHARS - 1] + "…"
    return value
