"""Changes to a site's analysis that need no new clustering: a few more pages, or an example."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from clustering.analysis.fields import FieldTask, publish_fields
from clustering.analysis.result import SiteAnalysis, group_pages_by_cluster
from clustering.decisions import AddField, Decision
from clustering.features import split_record
from clustering.features.paths import read_distinct_steps
from clustering.pages import PageSource
from clustering.results import Branch, Placement, add_cluster_urls
from clustering.wrappers.coverage import classify_pages
from clustering.wrappers.edits import select_field_decisions
from clustering.wrappers.model import Wrapper, mark_missing

UNRECOGNIZED = Placement(None, reason="a new page that no cluster's wrapper recognises")

# The Jaccard similarity of their steps at which two pages may share a template. It is higher for a
# page that clustering has left out before, as a site's boilerplate gives any two pages about half.
_MIN_NEW_PAGE_SIMILARITY = 0.4
_MIN_UNCLUSTERED_SIMILARITY = 0.9


def add_pages(
    analysis: SiteAnalysis, pages: PageSource, new_indices: Sequence[int]
) -> tuple[SiteAnalysis, list[Placement]]:
    """Return `analysis` with the pages at `new_indices` in it, and the placement of each.

    A page goes to the cluster whose wrapper recognizes it.
    """
    cluster_ids, wrappers = classify_pages(pages, new_indices, analysis.wrappers)
    new_urls = [(pages.urls[n], i) for n, i in zip(new_indices, cluster_ids, strict=True)]
    clusters = [add_cluster_urls(cluster, new_urls) for cluster in analysis.clusters]
    placements: dict[str | None, Placement] = {c.id: Placement(c.id, c.kind) for c in clusters}
    extended = replace(
        analysis,
        clusters=tuple(sorted(clusters, key=lambda cluster: -cluster.size)),
        outline=_extend_outline(analysis.outline, Counter(cluster_ids)),
        wrappers={i: _update_missing_marks(wrapper) for i, wrapper in wrappers.items()},
    )
    return extended, [placements.get(cluster_id, UNRECOGNIZED) for cluster_id in cluster_ids]


def may_contain_new_template(
    unrecognized: Iterable[bytes], unclustered: Iterable[bytes], min_size: int
) -> bool:
    """Return whether an `unrecognized` new page has enough similar pages for a cluster.

    Both arguments are feature records; `unclustered` are the pages that the last clustering left
    out. A false positive only costs a clustering from scratch.
    """
    new_pages, old_pages = (
        [read_distinct_steps(split_record(record)[0]) for record in records]
        for records in (unrecognized, unclustered)
    )

    def count_similar(page: frozenset[bytes], others: list[frozenset[bytes]], limit: float) -> int:
        return sum(len(page & other) >= limit * len(page | other) for other in others)

    return any(
        count_similar(page, new_pages, _MIN_NEW_PAGE_SIMILARITY)
        + count_similar(page, old_pages, _MIN_UNCLUSTERED_SIMILARITY)
        >= min_size
        for page in new_pages
    )


def update_examples(
    analysis: SiteAnalysis,
    pages: PageSource,
    placements: Sequence[Placement],
    decisions: Sequence[Decision],
) -> SiteAnalysis:
    """Return `analysis` with a measured field for each example in `decisions`."""
    routed = analysis.route_decisions(decisions)
    cluster_ids = {decision.cluster for decision in routed if isinstance(decision, AddField)}
    clusters = [c for c in analysis.clusters if c.id in cluster_ids and c.kind == "content"]
    tasks = {
        cluster_id: FieldTask(
            indices,
            analysis.wrappers[cluster_id],
            analysis.get_state(cluster_id),
            select_field_decisions(routed, cluster_id),
            is_induced=False,
        )
        for cluster_id, indices in group_pages_by_cluster(pages.urls, clusters, placements).items()
    }
    published = publish_fields(pages, tasks)
    return replace(
        analysis,
        examples=tuple(item for result in published.values() for item in result.examples.items()),
        states=analysis.states | {i: result.state for i, result in published.items()},
    )


def _update_missing_marks(wrapper: Wrapper) -> Wrapper:
    groups = (replace(g, columns=tuple(map(mark_missing, g.columns))) for g in wrapper.records)
    fields = tuple(map(mark_missing, wrapper.fields))
    return replace(wrapper, fields=fields, records=tuple(map(mark_missing, groups)))


def _extend_outline(outline: Sequence[Branch], added: Counter[str | None]) -> tuple[Branch, ...]:
    """Return `outline` with the page counts in `added`, by cluster id, in its sizes."""
    sizes = [branch.size for branch in outline]
    for index, branch in enumerate(outline):
        node = index if branch.cluster else None
        while node is not None:
            sizes[node] += added[branch.cluster]
            node = outline[node].parent
    if sizes and not outline[0].cluster:
        sizes[0] += added[None]
    return tuple(replace(branch, size=size) for branch, size in zip(outline, sizes, strict=True))
