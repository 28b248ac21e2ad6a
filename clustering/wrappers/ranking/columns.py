"""Select the columns of a record group, and mark its title and its URL."""

from dataclasses import replace
from itertools import takewhile

from clustering.dom.tags import HEADING_TAGS
from clustering.models.loader import load_model
from clustering.wrappers.proposals.name_hints import are_profile_links
from clustering.wrappers.proposals.types import FieldProposal, GroupProposal, ScoredProposal
from clustering.wrappers.ranking.context import RankingContext
from clustering.wrappers.ranking.duplicates import merge_duplicates
from clustering.wrappers.ranking.fallbacks import add_fallbacks
from clustering.wrappers.ranking.features import (
    MAX_CONSTANT_BUTTON_TEXTS,
    Features,
    are_external_links,
    compute_type_features,
    get_attribute_feature,
)
from clustering.wrappers.ranking.filters import is_noise
from clustering.wrappers.ranking.variants import merge_column_variants
from clustering.wrappers.sample.counting import (
    CLEAR_MAJORITY,
    LARGE_MAJORITY,
    is_mostly_true,
    take_sample,
)
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.vocabulary import BUTTON_WORDS, FIELD_NAMES

MIN_COLUMN_SCORE = 1
_MIN_COVERAGE = 0.08
# An image or URL column is an icon if it has fewer distinct values than both of these allow.
_MAX_ICONS, _MIN_DISTINCT_URL_FRACTION = 6, 1 / 8
_MIN_DISTINCT_TEXTLESS_URL_FRACTION = 1 / 4
_MAX_TITLE_CHARS = 30  # a longer text is no more likely to be the title


def select_columns(context: RankingContext, group: GroupProposal) -> list[ScoredProposal]:
    """Return the columns of `group` that deserve a selector, in the page's order."""
    sample, rows = context.sample, set(group.rows)
    columns = [column for column in group.columns if not is_noise(sample, column)]
    columns = _mark_title(merge_column_variants(columns, rows))
    title = next((column for column in columns if column.is_title), None)
    model = load_model("field_ranking", "column")
    scored = [
        ScoredProposal(column, model.compute_score(_compute_features(column, rows, title)), index)
        for index, column in enumerate(columns)
    ]
    scored = merge_duplicates([item for item in scored if item.score > MIN_COLUMN_SCORE])
    scored = add_fallbacks(scored, group.rows, context.slots)
    scored = _drop_secondary_links(sample, _drop_composites(scored), len(rows))
    return sorted(scored, key=lambda item: item.index)


def _compute_features(
    column: FieldProposal, rows: set[Node], title: FieldProposal | None
) -> Features:
    features: Features = {"is_title_link": bool(title and _is_link_of(column, title))}
    coverage = len(column.values) / len(rows)
    is_constant = column.distinct_count == 1 and not _is_table_column(column)
    if coverage < _MIN_COVERAGE or is_constant or _is_icon(column, len(rows)):
        return features
    features |= {
        "coverage": coverage,
        "distinct_fraction": column.distinct_count / len(rows),
        "has_label": bool(column.label),
    }
    if column.attribute:
        features[get_attribute_feature(column)] = True
        features["attribute_has_text"] = bool(column.nodes[0].variable_chars)
    elif column.nodes:
        features |= compute_type_features(column)
    if column.nodes and _is_control(column.nodes[0], rows):
        features["is_control"] = True
        features["is_constant_control"] = column.distinct_count <= MAX_CONSTANT_BUTTON_TEXTS
    return features


def _is_icon(column: FieldProposal, row_count: int) -> bool:
    if column.type not in ("image", "url"):
        return False
    distinct_count = len(column.distinct_items) / max(map(len, column.values.values()))
    return distinct_count < min(_MAX_ICONS, _MIN_DISTINCT_URL_FRACTION * row_count)


def _is_table_column(column: FieldProposal) -> bool:
    """Return whether `column` is a cell under a header, which users expect even if constant."""
    is_labelled_text = column.has_explicit_label and column.is_visible
    return is_labelled_text and column.nodes[0].find_closest("td", 2) is not None


def _is_control(node: Node, rows: set[Node]) -> bool:
    """Return whether `node` is in a button of its row, such as "Reply" or "Add to basket"."""
    return any(
        ancestor.tag in ("button", "form") or not BUTTON_WORDS.isdisjoint(ancestor.name_words)
        for ancestor in takewhile(lambda n: n not in rows, (node, *node.iter_ancestors()))
    )


def _mark_title(columns: list[FieldProposal]) -> list[FieldProposal]:
    """Return `columns` with the heading, or else the longest link, marked as the title."""
    has_body = any(column.type == "rich_text" for column in columns)
    texts = (c for c in columns if c.is_visible and c.type == "text" and not c.many)
    scores = {column: _score_title(column, has_body) for column in texts}
    title = max(scores, key=scores.__getitem__, default=None)
    if title is None or not scores[title]:
        return columns
    # A `title` attribute replaces the truncated text that it completes.
    full_titles = (
        column
        for column in columns
        if column.attribute == "title"
        and column.nodes[0].first_text is title.nodes[0].first_text
        and len(column.values) >= len(title.values)
    )
    source = next(full_titles, title)
    columns = [column for column in columns if column is title or column is not source]
    return [replace(source, is_title=True) if column is title else column for column in columns]


def _score_title(column: FieldProposal, has_body: bool) -> float:
    node = column.nodes[0]
    names = {FIELD_NAMES.get(word) for n in node.get_ancestors_or_self(2) for word in n.name_words}
    is_named = bool(names & {"title", "name", "subject"}) and "author" not in names
    if names & {"description", "excerpt"} and not is_named:
        return 0
    is_unique = column.distinct_count > LARGE_MAJORITY * len(column.values)
    if (has_body or not is_unique) and are_profile_links(column.nodes):
        return 0
    is_heading = any(ancestor.tag in HEADING_TAGS for ancestor in node.get_text_ancestors(4))
    markup = 2 * is_heading + node.starts_with_link * (1 + is_named)
    length = min(_MAX_TITLE_CHARS, sum(map(len, column.first_values)) / len(column.values))
    return markup * length * column.distinct_count / (1 + column.is_composite)


def _is_link_of(link: FieldProposal, text: FieldProposal) -> bool:
    """Return whether `link` is the URL of the links that contain `text`."""
    if link.attribute != "href":
        return False
    texts = {node.first_text for node in text.nodes}
    return is_mostly_true(not texts.isdisjoint(a.iter_subtree()) for a in take_sample(link.nodes))


def _drop_composites(items: list[ScoredProposal]) -> list[ScoredProposal]:
    """Return `items` without the cells whose parts are columns; the first part takes the header."""
    columns = {item: item.proposal for item in items}
    texts = [item for item in items if item.proposal.is_visible and not item.proposal.is_composite]
    for item in items:
        whole = item.proposal
        if whole.is_title or not whole.is_composite:
            continue
        cells = set(whole.nodes)
        parts = [
            text for text in texts if not cells.isdisjoint(text.proposal.nodes[0].iter_ancestors())
        ]
        if parts and not parts[0].proposal.label and whole.label and not whole.prefix:
            columns[parts[0]] = replace(parts[0].proposal, heading=whole.label)
        if _is_covered(whole, [part.proposal for part in parts]):
            del columns[item]
    return [replace(item, proposal=column) for item, column in columns.items()]


def _is_covered(whole: FieldProposal, parts: list[FieldProposal]) -> bool:
    part_chars = sum(len(text) + 1 for part in parts for v in part.values.values() for text in v)
    is_split = len(parts) > 1 or any(part.is_title for part in parts)
    return is_split and part_chars >= CLEAR_MAJORITY * sum(map(len, whole.first_values))


def _drop_secondary_links(
    sample: Sample, items: list[ScoredProposal], row_count: int
) -> list[ScoredProposal]:
    """Return `items` with the record's URL marked, and without other textless internal links."""
    columns = [item.proposal for item in items]
    texts = [c for c in columns if c.type == "text" and (c.is_visible or c.is_title)]
    links = [c for c in columns if c.attribute == "href" and c.type == "url"]
    textless = [link for link in links if not any(_is_link_of(link, text) for text in texts)]
    candidates = [
        link
        for link in links
        if link.distinct_count > _MIN_DISTINCT_URL_FRACTION * row_count
        and any(text.is_title and _is_link_of(link, text) for text in texts)
    ]
    # A post's profile link is its author's, but in a list of members it is the record's own.
    has_body = any(column.type == "rich_text" for column in columns)
    candidates = candidates or [
        link
        for link in textless
        if link.distinct_count > _MIN_DISTINCT_TEXTLESS_URL_FRACTION * row_count
        and len(link.values) > row_count / 2
        and not (has_body and are_profile_links(link.nodes))
    ]
    url = max(candidates, key=lambda link: link.distinct_count, default=None)
    dropped = {
        link for link in textless if link is not url and not are_external_links(sample, link)
    }
    return [
        replace(item, proposal=replace(url, declared_name="url")) if item.proposal is url else item
        for item in items
        if item.proposal not in dropped
    ]
