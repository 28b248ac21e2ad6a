"""Induce a wrapper from a cluster's pages, without examples.

    sample_pages -> align_trees -> propose_fields -> rank_groups, rank_fields -> find_selectors
    -> name_fields -> collect_predicates

`validation` then calls `learn_page_tests`, which needs the predicates of all clusters.
"""

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor
from clustering.wrappers.alignment.aligner import align_trees
from clustering.wrappers.model import Field, RecordGroup, Wrapper, to_spec
from clustering.wrappers.naming.fields import is_generic_name, name_fields
from clustering.wrappers.naming.groups import name_group
from clustering.wrappers.proposals.builder import propose_fields
from clustering.wrappers.proposals.types import GroupProposal, ScoredGroup, ScoredProposal
from clustering.wrappers.ranking.body import add_missing_body, add_missing_description
from clustering.wrappers.ranking.context import build_ranking_context
from clustering.wrappers.ranking.fields import rank_fields
from clustering.wrappers.ranking.records import is_main_content, rank_groups
from clustering.wrappers.recognition.predicates import SamplePredicates, collect_predicates
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.sampling import sample_pages
from clustering.wrappers.sample.tables import has_header_row
from clustering.wrappers.selectors.fields import (
    EXAMPLE_COUNT,
    find_column_selectors,
    find_row_selector,
    find_selectors,
    truncate_value,
)
from clustering.wrappers.selectors.pagination import find_next_page
from clustering.wrappers.selectors.search import SelectorFinder


@dataclass(frozen=True)
class InductionResult:
    wrapper: Wrapper  # without tests and coverages
    predicates: SamplePredicates  # what its tests are chosen from


def induce_wrapper(pool: list[Page], _: None = None) -> InductionResult:
    """Return the wrapper of the pages in `pool`. The signature is that of a `PageSource` job."""
    with _pause_garbage_collection():
        sample = sample_pages(pool)
        result = _induce_from_sample(sample)
        sample.release_nodes()
        del sample  # or the first collection would traverse it
        return result


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    # The sample is many small objects that all live to the end, so collecting only costs time.
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _induce_from_sample(sample: Sample) -> InductionResult:
    if not len(sample):
        return InductionResult(Wrapper(), collect_predicates(sample, []))
    root = align_trees(sample)
    proposals = propose_fields(sample, root)
    context = build_ranking_context(sample, root, proposals.fields)
    finder = SelectorFinder(sample)

    records = _build_record_groups(rank_groups(context, proposals.groups), finder)
    rows = [node for group in records for node in group.elements]
    listing = next((group for group in list(records)[:1] if is_main_content(sample, group)), None)

    ranked = add_missing_body(context.regions, root, rank_fields(context, rows, listing), rows)
    if not listing:
        ranked = add_missing_description(context.regions, ranked, rows)
    selectors = dict(find_selectors(ranked, finder))
    names = name_fields(list(selectors), group_names=[group.name for group in records.values()])
    fields = [f for f in _apply_names(selectors, names) if not (listing and _describes_listing(f))]

    has_lists = records or any(field.many for field in selectors.values())
    wrapper = Wrapper(
        fields=tuple(sorted(fields, key=lambda field: field.name != "title")),
        records=tuple(records.values()),
        next_page=find_next_page(sample) if has_lists else None,
    )
    wrapper = replace(wrapper, example_rows=build_example_rows(wrapper, sample.documents))
    data_nodes = [item.proposal.nodes for item in selectors] + [group.rows for group in records]
    return InductionResult(wrapper, collect_predicates(sample, data_nodes))


def _build_record_groups(
    ranked: Sequence[ScoredGroup], finder: SelectorFinder
) -> dict[GroupProposal, RecordGroup]:
    """Return the named record group of each of `ranked` that has selectors."""
    records: dict[GroupProposal, RecordGroup] = {}
    for scored in ranked:
        group = scored.proposal
        path = find_row_selector(group, finder)
        if path is None or (
            not group.json_path and any(path.xpath == r.xpath for r in records.values())
        ):
            continue
        selectors = find_column_selectors(scored, finder.sample)
        if len(selectors) <= 1:
            continue
        names = name_fields(list(selectors), group.rows)
        columns = {name: item.proposal for name, item in zip(names, selectors, strict=True)}
        name = name_group(group, columns, {record.name for record in records.values()})
        fields = _apply_names(selectors, names)
        records[group] = RecordGroup(
            name,
            path.xpath,
            path.css,
            group.json_path or None,
            fields,
            expand_spans=has_header_row(group.rows[0]),
        )
    return records


def _apply_names(fields: Mapping[ScoredProposal, Field], names: list[str]) -> tuple[Field, ...]:
    return tuple(replace(f, name=name) for f, name in zip(fields.values(), names, strict=True))


def _describes_listing(field: Field) -> bool:
    """Return whether `field`, beside a listing, is an unnamed row count or navigation link."""
    is_count = all(re.search(r"\d", example) for example in field.examples)
    is_navigation = field.many or len(field.examples) < EXAMPLE_COUNT
    return is_generic_name(field.name) and (is_count or is_navigation)


def build_example_rows(
    wrapper: Wrapper, documents: Sequence[Document]
) -> tuple[dict[str, Any], ...]:
    """Return the truncated data that `wrapper` extracts from the first few `documents`."""
    extractor = Extractor(to_spec(wrapper))
    return tuple(
        {
            "url": document.url,
            "fields": truncate_value(extractor.extract_fields(document)),
            "records": truncate_value(extractor.extract_records(document)),
        }
        for document in documents[:EXAMPLE_COUNT]
    )
