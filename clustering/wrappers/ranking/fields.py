"""Rank page-level proposals: filter, score, merge duplicates, and apply the threshold."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from clustering.models.loader import load_model
from clustering.wrappers.proposals.name_hints import detect_taxonomy
from clustering.wrappers.proposals.types import FieldProposal, GroupProposal, ScoredProposal
from clustering.wrappers.ranking.constants import is_constant_data
from clustering.wrappers.ranking.context import RankingContext
from clustering.wrappers.ranking.duplicates import merge_duplicates
from clustering.wrappers.ranking.fallbacks import add_fallbacks
from clustering.wrappers.ranking.features import (
    are_external_links,
    compute_field_features,
    has_itemprop,
    is_metadata,
)
from clustering.wrappers.ranking.filters import is_noise, is_self_reference
from clustering.wrappers.ranking.variants import merge_label_variants
from clustering.wrappers.sample.counting import take_sample
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.regions import Regions
from clustering.wrappers.sample.vocabulary import FIELD_NAMES, split_words

# Lower keeps a rare field now and then, and makes every user read past more noise.
MIN_FIELD_SCORE = 1.5
# Merging raises scores, so proposals above these lower scores take part in it.
_MIN_MERGE_SCORE, _MIN_LABELLED_MERGE_SCORE = -2.5, -4.5
# A list, or any value on a listing page, repeats a record group if this fraction is in its rows.
_MAX_LIST_ROW_OVERLAP, _MAX_LISTING_ROW_OVERLAP = 0.2, 0.5
# Penalties for each better proposal of the same type, label or script, and their limits.
_TYPE_PENALTIES = {"price": 1.2} | dict.fromkeys(("date", "rich_text", "image", "url"), 0.7)
_MAX_TYPE_PENALTY = 4.5
_LABEL_PENALTY, _MAX_LABEL_PENALTY = 0.5, 2
_SCRIPT_PENALTY = 0.12
_GENERIC_NAMES = frozenset({None, "title", "name", "content", "body", "description", "summary"})


def rank_fields(
    context: RankingContext, rows: Sequence[Node] = (), listing: GroupProposal | None = None
) -> list[ScoredProposal]:
    """Return the proposals that deserve a selector, best first.

    `rows` are the nodes that record groups read; `listing` is the group that is the main content.
    """
    sample = context.sample
    scorer = _FieldScorer(context, rows, listing)
    scored = [
        ScoredProposal(proposal, score)
        for proposal in context.proposals
        if len(proposal.values) >= (1 if proposal.has_explicit_label else sample.min_support)
        and (score := scorer.score_proposal(proposal)) is not None
        and score > (_MIN_LABELLED_MERGE_SCORE if proposal.has_explicit_label else _MIN_MERGE_SCORE)
    ]
    scored = merge_label_variants(scored, scorer.score_proposal)
    scored = merge_duplicates([s for s in scored if len(s.proposal.values) >= sample.min_support])
    scored = add_fallbacks(scored, sample.roots, context.slots)
    is_partial_link = _build_partial_link_test(context, [item.proposal for item in scored])
    scored = sort_by_score(item for item in scored if not is_partial_link(item.proposal))
    return sort_by_score(s for s in _penalize_repetition(scored) if s.score >= MIN_FIELD_SCORE)


def sort_by_score(items: Iterable[ScoredProposal]) -> list[ScoredProposal]:
    return sorted(items, key=lambda item: -item.score)


class _FieldScorer:
    def __init__(
        self, context: RankingContext, rows: Sequence[Node], listing: GroupProposal | None
    ) -> None:
        self._context = context
        self._listing_rows = set(listing.elements if listing else ())
        self._model = load_model("field_ranking", "field")
        self._rows = set(rows)
        self._row_ancestors = {n for row in take_sample(rows, 200) for n in row.iter_ancestors()}

    def score_proposal(self, proposal: FieldProposal) -> float | None:
        """Return the score of `proposal`, or None if a filter rejects it."""
        sample, regions = self._context.sample, self._context.regions
        is_constant = proposal.distinct_count == 1 and len(sample) > 1
        if (
            (is_constant and not is_constant_data(proposal, regions))
            or is_noise(sample, proposal)
            or (proposal.nodes and self._is_rejected_element(proposal))
        ):
            return None
        return self._model.compute_score(compute_field_features(proposal, self._context))

    def _is_rejected_element(self, proposal: FieldProposal) -> bool:
        if is_self_reference(self._context.sample, proposal) or self._repeats_rows(proposal):
            return True
        return not is_metadata(proposal) and _is_misplaced(proposal, self._context.regions)

    def _repeats_rows(self, proposal: FieldProposal) -> bool:
        if not self._rows:
            return False
        is_list = (proposal.many or proposal.is_in_record) and not proposal.is_title
        if is_list and _compute_overlap(proposal, self._rows) > _MAX_LIST_ROW_OVERLAP:
            return True
        # The sidebars of a listing are filters and menus.
        rows = self._listing_rows if proposal.label else self._rows
        return bool(self._listing_rows) and (
            (not proposal.is_title and self._context.regions.are_boilerplate(proposal.nodes))
            or (proposal.nodes[0] in self._row_ancestors and not proposal.inner_step)
            or _compute_overlap(proposal, rows) > _MAX_LISTING_ROW_OVERLAP
        )


def _compute_overlap(proposal: FieldProposal, rows: set[Node]) -> float:
    nodes = take_sample(proposal.nodes, 12)
    return sum(node.is_within(rows) for node in nodes) / len(nodes)


def _is_misplaced(proposal: FieldProposal, regions: Regions) -> bool:
    """Return whether `proposal` is in a teaser, a comment, the breadcrumbs or a table header."""
    node = proposal.nodes[0]
    return (
        (not _has_known_meaning(proposal) and regions.are_outside_article(proposal.nodes))
        or (proposal.is_in_record and regions.is_secondary(node))
        or (node.is_breadcrumb and not proposal.declared_name and not proposal.is_title)
        or any(ancestor.is_header_row for ancestor in node.get_ancestors_or_self(4))
    )


def _has_known_meaning(proposal: FieldProposal) -> bool:
    ancestors = proposal.nodes[0].get_ancestors_or_self(3)
    return bool(
        proposal.type in ("date", "price", "rich_text")
        or proposal.declared_name
        or proposal.has_explicit_label
        or has_itemprop(proposal)
        or FIELD_NAMES.keys() & split_words(proposal.label)
        or {FIELD_NAMES.get(word) for n in ancestors for word in n.name_words} - _GENERIC_NAMES
        or detect_taxonomy(proposal.nodes)
    )


def _build_partial_link_test(
    context: RankingContext, proposals: list[FieldProposal]
) -> Callable[[FieldProposal], bool]:
    """Return a test for the URL of only the first item of a list among `proposals`."""
    lists = (p for p in proposals if p.many and p.is_visible and not p.inner_step)
    first_items = {proposal.nodes[0].first_text for proposal in lists} - {None}
    return lambda link: (
        link.attribute == "href"
        and not link.many
        and link.nodes[0].first_text in first_items
        and not are_external_links(context.sample, link)
    )


def _penalize_repetition(ranked: Sequence[ScoredProposal]) -> list[ScoredProposal]:
    """Return `ranked` with lower scores for a fifth price, or a second value with one label."""
    counts: Counter[tuple[str, str]] = Counter()
    result = []
    for item in ranked:
        proposal, score = item.proposal, item.score
        script, field_type = proposal.script_xpath, proposal.type
        label = "".join(filter(str.isalpha, proposal.label)).casefold()
        if script:
            score -= _SCRIPT_PENALTY * counts["script", script]
        score -= min(
            _MAX_TYPE_PENALTY, _TYPE_PENALTIES.get(field_type, 0) * counts["type", field_type]
        )
        if label:
            score -= min(_MAX_LABEL_PENALTY, _LABEL_PENALTY * counts["label", label])
        counts.update([("script", script), ("type", field_type), ("label", label)])
        result.append(replace(item, score=score))
    return result
