"""Assemble the description of each cluster, and the reason for each unclustered page."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clustering.arrays import Indices, split_by_group
from clustering.hierarchy import compute_similarities
from clustering.pages import PageSource
from clustering.results import Cluster, Kind, Placement, Templates
from clustering.templates.descriptions.differences import (
    MIN_COMMON_FRACTION,
    GroupProfile,
    compute_group_profiles,
    describe_differences,
    find_optional_blocks,
)
from clustering.templates.descriptions.kinds import KindClassifier
from clustering.templates.descriptions.name_proposals import NamingFeatures
from clustering.templates.descriptions.names import name_clusters
from clustering.templates.descriptions.outline import build_outline
from clustering.templates.descriptions.page_summaries import summarize_clusters
from clustering.templates.descriptions.url_patterns import (
    MIN_PATTERN_ACCURACY,
    UrlIndex,
    find_url_patterns,
)
from clustering.templates.ids import PageGroup
from clustering.templates.site_index import SiteIndex

# Takes groups of pages, and returns the name of each one's item type, or "".
TypeDetector = Callable[[Sequence[Sequence[int]]], Sequence[str]]

_SAMPLE_COUNT = 5
_ATYPICAL_SAMPLE_COUNT = 3
_MIN_NEAREST_SIMILARITY = 0.05  # an unclustered page has no nearest cluster below this
_KIND_DESCRIPTIONS: dict[Kind, str] = {
    "redirect": "only send the reader on to another page",
    "login": "only ask the reader to log in",
    "not-found": "only say that a page was not found",
    "shell": "are empty, unless a script fills them",
}


@dataclass(frozen=True)
class Selection:
    """The selected clusters, largest first."""

    clusters: Sequence[PageGroup]
    ids: Sequence[str]
    group_of: Indices  # each page's group before the wrapper check
    min_size: int
    is_checked: bool
    detect_types: TypeDetector | None

    @property
    def groups(self) -> list[Indices]:
        return [cluster.pages for cluster in self.clusters]


def describe_clusters(pages: PageSource, site: SiteIndex, selection: Selection) -> Templates:
    """Return the clusters of `selection` with their descriptions, and each page's placement."""
    groups = selection.groups
    cluster_of = np.full(len(site.urls), -1)
    for index, group in enumerate(groups):
        cluster_of[group] = index
    kinds = KindClassifier(site)
    branches = [site.split_group(group, selection.min_size) for group in groups]
    described = _build_clusters(pages, site, selection, cluster_of, kinds) if groups else []
    clusters = tuple(
        replace(cluster, divisible=len(parts) > 1)
        for cluster, parts in zip(described, branches, strict=True)
    )
    by_cluster = [Placement(cluster.id, cluster.kind) for cluster in clusters] + [Placement(None)]
    placements = [by_cluster[index] for index in cluster_of.tolist()]
    for group, placement in _explain_unclustered(site, selection, cluster_of, kinds):
        for page in group.tolist():
            placements[page] = placement
    outline = build_outline(site, groups, selection.ids, branches)
    return Templates(clusters, tuple(placements), outline)


def _build_clusters(
    pages: PageSource,
    site: SiteIndex,
    selection: Selection,
    cluster_of: Indices,
    kinds: KindClassifier,
) -> list[Cluster]:
    groups, ids = selection.groups, selection.ids
    trie, urls, url_index = site.matrices.paths.trie, site.urls, UrlIndex(site.urls)
    profiles = compute_group_profiles(site, groups)
    patterns, matches = zip(*(find_url_patterns(url_index, group) for group in groups), strict=True)
    summaries = summarize_clusters(pages, groups, cluster_of)
    cluster_kinds = list(map(kinds.classify_group, groups))
    content = {n: groups[n].tolist() for n, kind in enumerate(cluster_kinds) if kind == "content"}
    detected = selection.detect_types(list(content.values())) if selection.detect_types else ()
    type_by_index = dict(zip(content, detected, strict=False))
    item_types = (type_by_index.get(index, "") for index in range(len(groups)))
    names = name_clusters(
        trie, list(map(NamingFeatures, cluster_kinds, profiles, patterns, summaries, item_types))
    )
    centroids = site.compute_centroids(groups)
    similarities = compute_similarities(centroids, centroids)
    np.fill_diagonal(similarities, -1)
    clusters = []
    for index, (group, nearest) in enumerate(zip(groups, similarities.argmax(axis=1), strict=True)):
        profile, kind, has_neighbor = profiles[index], cluster_kinds[index], nearest != index
        atypical_pages = group[_SAMPLE_COUNT:][::-1][:_ATYPICAL_SAMPLE_COUNT]
        differences = describe_differences(trie, profile, profiles[nearest]) if has_neighbor else ()
        clusters.append(
            Cluster(
                id=ids[index],
                name=names[index],
                kind=kind,
                size=len(group),
                samples=tuple(urls[page] for page in group[:_SAMPLE_COUNT]),
                least_typical=tuple(urls[page] for page in atypical_pages),
                url_patterns=patterns[index],
                url_note=_describe_url_ambiguity(index, selection, cluster_of[matches[index]]),
                why_good=_describe_cohesion(index, selection, kind, profile),
                neighbour=ids[nearest] if has_neighbor else None,
                differences=differences,
                optional_blocks=find_optional_blocks(trie, profile),
            )
        )
    return clusters


def _describe_url_ambiguity(index: int, selection: Selection, matched_clusters: Indices) -> str:
    """Return a sentence if URL patterns do not identify cluster `index`, else "".

    `matched_clusters` holds the cluster of each page that the patterns match.
    """
    false_matches = matched_clusters[matched_clusters != index]
    if len(false_matches) > (1 - MIN_PATTERN_ACCURACY) * len(matched_clusters):
        other = int(np.bincount(false_matches + 1).argmax()) - 1
        name = f"cluster {selection.ids[other]}" if other >= 0 else "pages that are in no cluster"
        fraction = len(false_matches) / len(matched_clusters)
        return (
            f"URLs cannot tell it from {name}: "
            f"{fraction:.0%} of the URLs that match are not its own."
        )
    recall = (len(matched_clusters) - len(false_matches)) / len(selection.clusters[index].pages)
    if recall < MIN_PATTERN_ACCURACY:
        return f"Its URLs have too little in common: patterns find {recall:.0%} of its pages."
    return ""


def _describe_cohesion(index: int, selection: Selection, kind: Kind, profile: GroupProfile) -> str:
    """Return a sentence on why the pages of cluster `index` belong together."""
    if kind != "content":
        return f"Its pages have one layout and {_KIND_DESCRIPTIONS[kind]}, so it gets no wrapper."
    common = [node for node, fraction in profile.paths.items() if fraction >= MIN_COMMON_FRACTION]
    sentence = f"Its pages share {len(common):,} paths"
    if total_length := sum(profile.data_lengths.values()):
        common_length = sum(profile.data_lengths.get(node, 0) for node in common)
        sentence += f", which hold {common_length / total_length:.0%} of their data"
    if selection.clusters[index].merged:
        return f"You merged it from several clusters. {sentence}."
    return f"{sentence}{', and one wrapper handles every page' if selection.is_checked else ''}."


def _explain_unclustered(
    site: SiteIndex, selection: Selection, cluster_of: Indices, kinds: KindClassifier
) -> Iterator[tuple[Indices, Placement]]:
    """Yield the unclustered pages of each structural group, with their placement."""
    sizes = np.bincount(selection.group_of)
    unclustered_group_of = np.where(cluster_of < 0, selection.group_of, -1)
    groups = list(filter(len, split_by_group(unclustered_group_of, len(sizes))))
    similarities = compute_similarities(
        site.compute_centroids(groups), site.compute_centroids(selection.groups)
    )
    for group, row in zip(groups, similarities, strict=True):
        size = sizes[selection.group_of[group[0]]]
        if size >= selection.min_size:
            reason = "the wrapper of the pages most like it does not handle it"
        else:
            subject = "no other page has" if size == 1 else f"only {size:,} pages have"
            reason = f"{subject} its layout, and a good cluster needs {selection.min_size:,}"
        has_nearest = row.max(initial=0) >= _MIN_NEAREST_SIMILARITY
        nearest = selection.ids[row.argmax()] if has_nearest else None
        yield group, Placement(None, kinds.classify_group(group), reason, nearest)
