"""Rank record groups by how much page-specific content they hold."""

from collections.abc import Sequence
from dataclasses import replace
from math import log1p

from clustering.wrappers.naming.groups import find_group_heading, is_related_group
from clustering.wrappers.proposals.types import PROPERTIES, GroupProposal, ScoredGroup
from clustering.wrappers.ranking.columns import select_columns
from clustering.wrappers.ranking.context import RankingContext
from clustering.wrappers.ranking.grid_headers import apply_grid_header
from clustering.wrappers.sample.nodes import count_pages
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.regions import Regions
from clustering.wrappers.sample.tables import has_header_row

# A list with less than this fraction of the best group's score is incidental; a table never is.
MIN_RELATIVE_GROUP_SCORE = 0.03
# A group with this fraction of its values in better groups duplicates them.
_MIN_DUPLICATE_FRACTION = 0.7
# Rows with this fraction of their pages' variable text make those pages listings.
_MIN_LISTING_FRACTION = 0.55
# From this sample size on, a group needs this many distinct rows per row of one page.
_MIN_PAGES_FOR_VARIATION, _MIN_VARIATION = 3, 1.5
_MIN_INLINE_ROWS_PER_PAGE = 3  # fewer are the parts of a byline, or an article's figures
_MAX_TEASER_COLUMNS = 4
_JSON_WEIGHT, _BASE_WEIGHT = 0.5, 0.3


def rank_groups(context: RankingContext, groups: Sequence[GroupProposal]) -> list[ScoredGroup]:
    """Return the `groups` that deserve a selector, best first and related items last."""
    scored = (_score_group(context, group) for group in groups)
    ranked = sorted((group for group in scored if group.score > 0), key=lambda group: -group.score)
    kept: list[ScoredGroup] = []
    seen: set[str] = set()
    for group in ranked:
        texts = {text for column in group.proposal.columns for text in column.distinct_items}
        is_new = len(texts & seen) < _MIN_DUPLICATE_FRACTION * len(texts)
        is_new = is_new or _has_own_heading(group.proposal, [other.proposal for other in kept])
        is_significant = group.score >= MIN_RELATIVE_GROUP_SCORE * ranked[0].score
        if (is_new and is_significant) or _is_another_table(group.proposal, kept):
            kept.append(group)
            seen |= texts
    return sorted(kept, key=lambda group: is_related_group(group.proposal))


def _score_group(context: RankingContext, group: GroupProposal) -> ScoredGroup:
    group = _drop_divider_rows(apply_grid_header(group))
    columns = select_columns(context, group)
    group = replace(group, columns=[column.proposal for column in columns])
    return ScoredGroup(
        group, columns, _measure_content(context.regions, group) if len(columns) > 1 else 0
    )


def _is_another_table(group: GroupProposal, kept: list[ScoredGroup]) -> bool:
    """Return whether `group` is a table with a header, however small, that is not in `kept`."""
    rows = set(group.rows)
    is_table = has_header_row(group.rows[0])
    return is_table and all(rows.isdisjoint(other.proposal.rows) for other in kept)


def _has_own_heading(group: GroupProposal, kept: list[GroupProposal]) -> bool:
    """Return whether `group` has the markup of some of `kept`, but under another heading."""

    def get_row_kind(other: GroupProposal) -> object:
        return other.rows[0].tag, other.rows[0].classes[:1]

    similar = [other for other in kept if get_row_kind(other) == get_row_kind(group)]
    heading = find_group_heading(group) if similar and not group.json_path else ""
    return bool(heading) and all(
        find_group_heading(other) not in ("", heading) for other in similar
    )


def is_main_content(sample: Sample, group: GroupProposal) -> bool:
    """Return whether the rows of `group` hold most of the variable text of their pages."""
    if group.declared_name == PROPERTIES:
        return False
    rows = set(group.elements)
    row_chars = sum(row.variable_chars for row in rows if rows.isdisjoint(row.iter_ancestors()))
    sections = (node for root in sample.roots for html in root.children for node in html.children)
    page_chars = sum(section.variable_chars for section in sections if section.tag != "head")
    return row_chars > _MIN_LISTING_FRACTION * page_chars


def _drop_divider_rows(group: GroupProposal) -> GroupProposal:
    """Return `group` without rows that only hold a year or a letter."""
    frequent = [column for column in group.columns if len(column.values) > len(group.rows) / 2]
    filled = {row for column in frequent for row in column.values}
    if len(frequent) <= 1 or len(filled) >= len(group.rows):
        return group
    rows = [row for row in group.rows if row in filled or row.text_count > 1]
    columns = [column for column in group.columns if not column.values.keys().isdisjoint(rows)]
    return replace(group, rows=rows, columns=columns)


def _measure_content(regions: Regions, group: GroupProposal) -> float:
    """Return a measure of the distinct text in `group`, or 0 if the group is boilerplate."""
    rows, sample = group.rows, regions.sample
    page_count = count_pages(rows)
    if page_count < sample.min_support or len(rows) <= page_count:
        return 0
    if rows[0].tag in ("span", "figure") and len(rows) < _MIN_INLINE_ROWS_PER_PAGE * page_count:
        return 0
    distinct_fraction = max(column.distinct_count for column in group.columns) / len(rows)
    if len(sample) >= _MIN_PAGES_FOR_VARIATION and distinct_fraction < _MIN_VARIATION / page_count:
        return 0
    texts = (v[0] for c in group.columns if c.type != "url" for v in set(c.values.values()))
    content = sum(log1p(len(text)) for text in texts)
    if group.json_path:
        return content * _JSON_WEIGHT
    if _is_peripheral(regions, group) and not is_main_content(sample, group):
        return 0
    return content * (_BASE_WEIGHT + distinct_fraction)


def _is_peripheral(regions: Regions, group: GroupProposal) -> bool:
    are_teasers = (
        len(group.columns) <= _MAX_TEASER_COLUMNS
        and group.rows[0].tag != "tr"
        and not any(column.type in ("rich_text", "date") for column in group.columns)
    )
    return regions.are_boilerplate(group.rows) or (
        are_teasers and regions.are_outside_article(group.rows)
    )
