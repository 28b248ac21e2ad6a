"""The results of clustering, as plain data. Stores serialize these classes by attribute name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

# Increment on any change to the results: stores then cluster their sites again.
TEMPLATES_VERSION = 5

Kind = Literal["content", "redirect", "login", "not-found", "shell"]


@dataclass(frozen=True)
class UrlPattern:
    """A regular expression for `re.search` on a whole URL, measured on the site's pages."""

    regex: str
    shape: str  # the readable form: /product/{slug}
    precision: float
    recall: float


@dataclass(frozen=True)
class OptionalBlock:
    name: str  # a CSS selector: div.reviews
    share: float  # the fraction of the cluster's pages that have it


@dataclass(frozen=True)
class Cluster:
    """A maximal good cluster."""

    id: str
    name: str
    kind: Kind
    size: int
    samples: tuple[str, ...] = ()  # URLs, the most typical first
    least_typical: tuple[str, ...] = ()
    url_patterns: tuple[UrlPattern, ...] = ()
    url_note: str = ""  # a sentence, if URL patterns do not identify this cluster
    why_good: str = ""
    neighbour: str | None = None  # the id of the nearest other cluster
    differences: tuple[str, ...] = ()  # sentences on how it differs from `neighbour`
    optional_blocks: tuple[OptionalBlock, ...] = ()
    divisible: bool = False  # whether a split would give two clusters


@dataclass(frozen=True, slots=True)
class Placement:
    """The cluster of one page. An unclustered page has a `reason`, and may have a `nearest`."""

    cluster: str | None
    kind: Kind = "content"
    reason: str = ""
    nearest: str | None = None


@dataclass(frozen=True)
class Branch:
    """A node of the hierarchy's outline: the tree above the good clusters, and one level below.

    The outline is a flat list with the root first, of at most a few hundred nodes.
    """

    parent: int | None  # its index in the list
    size: int
    height: float
    cluster: str | None = None  # set on the node that represents a good cluster


@dataclass(frozen=True)
class Templates:
    clusters: tuple[Cluster, ...]  # the largest first
    placements: tuple[Placement, ...]  # one for each page, in the order of the input
    outline: tuple[Branch, ...]
    unapplied_decisions: tuple[int, ...] = ()  # the indices of merges and splits with no effect


def add_cluster_urls(cluster: Cluster, new_pages: Sequence[tuple[str, str | None]]) -> Cluster:
    """Return `cluster` with its size and patterns updated for `new_pages`: (URL, cluster id)."""
    size = cluster.size + sum(cluster_id == cluster.id for _, cluster_id in new_pages)

    def update_pattern(pattern: UrlPattern) -> UrlPattern:
        search = re.compile(pattern.regex).search
        matched_ids = [cluster_id for url, cluster_id in new_pages if search(url)]
        true_count = round(pattern.recall * cluster.size)
        match_count = round(true_count / pattern.precision) + len(matched_ids)
        true_count += matched_ids.count(cluster.id)
        return replace(pattern, precision=true_count / match_count, recall=true_count / size)

    patterns = tuple(map(update_pattern, cluster.url_patterns))
    return replace(cluster, size=size, url_patterns=patterns)
