"""Find each page's title and main body, which the ranking of all other values refers to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from clustering.dom.tags import HEADING_TAGS
from clustering.models.loader import load_model
from clustering.wrappers.proposals.breadcrumbs import propose_breadcrumbs
from clustering.wrappers.proposals.types import FieldProposal
from clustering.wrappers.ranking.variants import merge_page_variants
from clustering.wrappers.sample.counting import CLEAR_MAJORITY
from clustering.wrappers.sample.labels import find_site_name_affixes
from clustering.wrappers.sample.nodes import Node, count_pages, sum_content_chars
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.regions import Regions
from clustering.wrappers.sample.slots import Slot
from clustering.wrappers.sample.texts import build_text_key
from clustering.wrappers.sample.vocabulary import FIELD_NAMES

MIN_TITLE_SCORE = 2
_MIN_ARTICLE_CHARS = 1200
_MIN_DISTINCT_PRICES = 3
# A value matches the `title` element if it is this long and in it, or if this long a start is.
_MIN_OVERLAP_CHARS, _OVERLAP_PREFIX_CHARS = 3, 24


@dataclass(frozen=True)
class RankingContext:
    sample: Sample
    regions: Regions
    slots: Mapping[Node, Slot]  # the slot of each aligned node
    title_keys: Sequence[str]  # each page's `title` element without the site name
    proposals: Sequence[FieldProposal]  # with the title marked and the breadcrumbs added


def build_ranking_context(
    sample: Sample, root: Slot, proposals: Sequence[FieldProposal]
) -> RankingContext:
    """Return the title and regions of `sample`, found among its page-level `proposals`."""
    proposals = merge_page_variants(proposals, sample.roots)
    titles = [" ".join((page.root.findtext(".//title") or "").split()) for page in sample.documents]
    prefix, suffix = find_site_name_affixes(titles)
    keys = [build_text_key(title.removeprefix(prefix).removesuffix(suffix)) for title in titles]
    page_keys = [{key} for key in keys]
    if title := _find_title(sample, proposals, keys):
        proposals = [replace(p, is_title=True, type="text") if p is title else p for p in proposals]
        for scope, values in title.values.items():
            page_keys[scope.page_index].update(map(build_text_key, values))
    bodies = [proposal for proposal in proposals if proposal.type == "rich_text"]
    title_nodes = title.nodes if title else _find_longest_nodes(bodies)
    regions = Regions(sample, title_nodes, _find_articles(sample, proposals))
    return RankingContext(
        sample,
        regions,
        root.index_nodes(),
        keys,
        [*proposals, *propose_breadcrumbs(sample, page_keys)],
    )


def compute_title_overlap(proposal: FieldProposal, title_keys: Sequence[str]) -> float:
    """Return, from 0 to 1, how often and how fully `proposal` occurs in the `title` element."""
    total = 0.0
    for scope, values in proposal.values.items():
        key, title = build_text_key(values[0]), title_keys[scope.page_index]
        if len(key) >= _MIN_OVERLAP_CHARS and key[:_OVERLAP_PREFIX_CHARS] in title:
            total += (1 + min(1, len(key) / len(title))) / 2
    return total / len(title_keys)


def _find_title(
    sample: Sample, proposals: Sequence[FieldProposal], title_keys: Sequence[str]
) -> FieldProposal | None:
    model = load_model("field_ranking", "title")
    scores = {
        proposal: model.compute_score(_compute_title_features(proposal, title_keys))
        for proposal in proposals
        if proposal.is_visible
        and not proposal.many
        and proposal.type != "rich_text"
        and proposal.distinct_count >= sample.min_support
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= MIN_TITLE_SCORE else None


def _compute_title_features(proposal: FieldProposal, title_keys: Sequence[str]) -> dict[str, float]:
    node = proposal.nodes[0]
    ancestors = node.get_text_ancestors(4)
    heading = min((n.tag for n in ancestors if n.tag in HEADING_TAGS), default="")
    names = {FIELD_NAMES.get(word) for ancestor in ancestors for word in ancestor.name_words}
    markup = {
        "in_h1": heading == "h1",
        "in_h2": heading == "h2",
        "in_minor_heading": heading > "h2",
        "has_title_class": bool(names & {"title", "name"}),
        "is_breadcrumb": node.is_breadcrumb,
        "is_link": node.is_link,
        "is_composite": proposal.is_composite,
        "has_label": bool(proposal.label),
        "is_in_record": proposal.is_in_record,
    }
    coverage = len(proposal.values) / len(title_keys)
    return {name: value * coverage for name, value in markup.items()} | {
        "title_overlap": compute_title_overlap(proposal, title_keys),
        "distinct_fraction": proposal.distinct_count / len(title_keys),
    }


def _find_longest_nodes(proposals: Sequence[FieldProposal]) -> Sequence[Node]:
    return max((proposal.nodes for proposal in proposals), key=sum_content_chars, default=())


def _find_articles(sample: Sample, proposals: Sequence[FieldProposal]) -> Sequence[Node]:
    """Return the pages' bodies if they are articles: long, and with no price."""
    prices = (
        p for p in proposals if p.type == "price" and p.nodes and len(p.values) > len(sample) / 2
    )
    if any(price.distinct_count >= _MIN_DISTINCT_PRICES for price in prices):
        return ()
    nodes = _find_longest_nodes(
        [p for p in proposals if p.type == "rich_text" and not p.is_in_record]
    )
    is_long = sum_content_chars(nodes) > _MIN_ARTICLE_CHARS * len(sample)
    return nodes if is_long and count_pages(nodes) > CLEAR_MAJORITY * len(sample) else ()
