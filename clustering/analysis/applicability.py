"""Find the active decisions that have no effect on an analysis, each with the reason."""

from collections.abc import Sequence
from contextlib import suppress

from clustering.analysis.result import SiteAnalysis
from clustering.cleaning.block_keys import BlockKeys
from clustering.decisions import (
    AddField,
    Decision,
    DropField,
    FieldDecision,
    MarkBlock,
    MergeClusters,
    PageDecision,
    RenameCluster,
    SetItemType,
    SplitCluster,
)
from clustering.dom.layout import build_page_layout
from clustering.dom.parser import parse_page, repair_tree
from clustering.errors import PageError
from clustering.pages import Page, PageSource
from clustering.results import Placement
from clustering.wrappers.edits import apply_field_decisions, index_parts, select_field_decisions
from clustering.wrappers.model import get_source_key

_FIRST_PAGE_COUNT = 5
_NO_PAGES = "its cluster has no pages now"
_NO_FIELD = "no page of its cluster has the field now"


def find_inapplicable_decisions(
    analysis: SiteAnalysis, decisions: Sequence[Decision]
) -> dict[Decision, str]:
    """Return each of `decisions` that cannot apply, with the reason.

    `analysis` is the stored one, to which no decision has been applied.
    """
    routed = analysis.route_decisions(decisions)
    applied: set[Decision] = set()
    for cluster in analysis.clusters:
        if cluster.kind == "content":
            applied |= _find_applied(
                analysis, cluster.id, select_field_decisions(routed, cluster.id)
            )
    reasons = {decision: _explain_failure(decision, analysis, applied) for decision in decisions}
    return {decision: reason for decision, reason in reasons.items() if reason}


def _explain_failure(decision: Decision, analysis: SiteAnalysis, applied: set[Decision]) -> str:
    """Return why `decision` cannot apply, or "" if it applies."""
    if decision in analysis.unapplied:
        if isinstance(decision, MergeClusters):
            return "fewer than two of its clusters have pages now"
        if isinstance(decision, SplitCluster) and decision.cluster in analysis.wrappers:
            return "its cluster's pages do not form two layouts now"
        return _NO_PAGES
    if isinstance(decision, RenameCluster):
        retired = analysis.retired.get(decision.cluster)
        is_live = decision.cluster in analysis.wrappers or (retired and retired.successor)
        return "" if is_live else _NO_PAGES
    if isinstance(decision, SetItemType):
        return "" if decision.cluster in analysis.wrappers else _NO_PAGES
    if not isinstance(decision, PageDecision) or decision.cluster is None:
        return ""
    copies = analysis.route_decisions([decision])
    if not any(isinstance(c, PageDecision) and c.cluster in analysis.wrappers for c in copies):
        return _NO_PAGES
    return _NO_FIELD if isinstance(decision, FieldDecision) and applied.isdisjoint(copies) else ""


def _find_applied(
    analysis: SiteAnalysis, cluster_id: str, decisions: Sequence[FieldDecision]
) -> set[Decision]:
    """Return the `decisions` of one cluster whose field has values, or is dropped."""
    wrapper, examples = analysis.wrappers[cluster_id], dict(analysis.examples)
    final = apply_field_decisions(wrapper, decisions, examples)
    final_parts = index_parts(final.fields, final.records).values()
    missing_keys = {get_source_key(part) for part in final_parts if part.missing}
    applied: set[Decision] = set()
    for decision in decisions:
        wrapper = apply_field_decisions(wrapper, [decision], examples)
        if isinstance(decision, DropField):
            applied.add(decision)
            continue
        group_name, dot, _ = getattr(decision, "field", "").rpartition(".")
        part = index_parts(wrapper.fields, wrapper.records).get(group_name + dot + decision.name)
        if isinstance(decision, AddField) and decision not in examples:
            continue
        if part and get_source_key(part) not in missing_keys:
            applied.add(decision)
    return applied


def find_unmatched_marks(
    analysis: SiteAnalysis,
    decisions: Sequence[Decision],
    pages: PageSource,
    placements: Sequence[Placement],
) -> dict[Decision, str]:
    """Return each mark in `decisions` whose block is on none of its `pages`, with the reason."""
    reasons: dict[Decision, str] = {}
    for mark in (decision for decision in decisions if isinstance(decision, MarkBlock)):
        ids = {c.cluster for c in analysis.route_decisions([mark]) if isinstance(c, MarkBlock)}
        indices = [n for n, p in enumerate(placements) if not mark.cluster or p.cluster in ids]
        # Most blocks are on the first pages, and the others are then never read.
        batches = [indices[:_FIRST_PAGE_COUNT], *pages.split_batches(indices[_FIRST_PAGE_COUNT:])]
        if indices and not any(pages.run(_has_block, [(b, mark.block) for b in batches])):
            reasons[mark] = "no page has the block now"
    return reasons


def build_block_keys(page: Page) -> BlockKeys:
    """Return the keys by which a mark names the blocks of `page`."""
    return BlockKeys(build_page_layout(repair_tree(parse_page(page))))


def _has_block(pages: list[Page], key: str) -> bool:
    for page in pages:
        with suppress(PageError):
            if build_block_keys(page).find_blocks([key]):
                return True
    return False
