"""Cluster ids: derived from a cluster's URLs at first, then kept by its pages or its structure."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from xxhash import xxh3_64_hexdigest

from clustering.arrays import Indices
from clustering.results import Cluster, Placement

_ID_LENGTH = 5
# The pages of a group that are parsed to find the previous wrapper that recognizes it.
_SAMPLE_PAGE_COUNT = 6
# A URL pattern identifies a cluster if its precision, and its recall on a group, reach this.
_MIN_PATTERN_ACCURACY = 0.8


@dataclass(frozen=True, eq=False)
class PageGroup:
    """The pages of a future cluster."""

    pages: Indices  # the most typical first
    id: str | None = None  # set if a decision fixes it
    merged: bool = False


@dataclass(frozen=True)
class ClusterHistory:
    """What a site's previous analyses know about its clusters, including vanished ones."""

    placements: Sequence[Placement | None] = ()  # aligned with the pages; None for a new page
    used_ids: Collection[str] = ()  # never given to another template, as decisions name them
    clusters: Sequence[Cluster] = ()
    # For each of `clusters` that had no pages last time, the one that took them, or None.
    successors: Mapping[str, str | None] = field(default_factory=dict)
    # Returns, for each page index, the one of the given ids whose wrapper recognizes the page.
    recognize_pages: Callable[[Sequence[int], Collection[str]], Sequence[str | None]] | None = None

    def count_previous_ids(self, group: PageGroup) -> Counter[str]:
        """Return how many pages of `group` each cluster had before."""
        placements = (self.placements[page] for page in group.pages.tolist() if self.placements)
        return Counter(p.cluster for p in placements if p and p.cluster)

    def recognize_group(self, group: PageGroup) -> str | None:
        """Return the previous cluster whose wrapper recognizes `group`, preferring a live one."""
        live_ids = [cluster.id for cluster in self.clusters if cluster.id not in self.successors]
        return self.recognize_among(group, live_ids) or self.recognize_among(group, self.successors)

    def recognize_among(self, group: PageGroup, cluster_ids: Collection[str]) -> str | None:
        """Return the one of `cluster_ids` whose wrapper recognizes most pages of `group`."""
        if not (self.recognize_pages and cluster_ids):
            return None
        ids = self.recognize_pages(group.pages[:_SAMPLE_PAGE_COUNT].tolist(), cluster_ids)
        cluster_id, page_count = Counter(ids).most_common(1)[0]
        return cluster_id if 2 * page_count >= len(ids) else None

    def find_origin(self, group: PageGroup) -> str | None:
        """Return the previous cluster of most of the group's pages, or else of its structure."""
        counts = self.count_previous_ids(group)
        if 2 * counts.total() >= len(group.pages):
            return counts.most_common(1)[0][0]
        return self.recognize_group(group)


def assign_ids(
    groups: Sequence[PageGroup], urls: Sequence[str], history: ClusterHistory
) -> list[str]:
    """Return the id of each of `groups`: a previous cluster's if it continues one, else new."""
    group_urls = [sorted(urls[page] for page in group.pages.tolist()) for group in groups]
    contents = ["\n".join(own_urls) for own_urls in group_urls]
    overlaps = _rank_overlaps(groups, history)
    claims = _Claims()
    claims.add_all((index, group.id) for index, group in reversed(list(enumerate(groups))))
    # The very same pages get their first id back.
    first_ids = ((index, _hash_id(content, 0)) for index, content in enumerate(contents))
    claims.add_all(claim for claim in first_ids if claim[1] in history.used_ids)
    claims.add_all(_find_unmerged(groups, overlaps, history))
    claims.add_all(overlaps)
    for index in [index for index in range(len(groups)) if index not in claims.ids]:
        cluster_id = history.recognize_group(groups[index])
        owner = claims.owners.get(cluster_id or "")
        if owner is not None and _is_superseded(groups[owner], groups[index], cluster_id, history):
            del claims.owners[claims.ids.pop(owner)]
        claims.add_all([(index, cluster_id)])
    for index, content in enumerate(contents):
        options = _iter_id_options(content, group_urls[index], history)
        while index not in claims.ids:
            claims.add_all([(index, next(options))])
    return [claims.ids[index] for index in range(len(groups))]


@dataclass
class _Claims:
    """A one-to-one assignment of ids to group indices, in which the first claim wins."""

    ids: dict[int, str] = field(default_factory=dict)
    owners: dict[str, int] = field(default_factory=dict)

    def add_all(self, claims: Iterable[tuple[int, str | None]]) -> None:
        for index, cluster_id in claims:
            if cluster_id and index not in self.ids and cluster_id not in self.owners:
                self.ids[index], self.owners[cluster_id] = cluster_id, index


def _find_unmerged(
    groups: Sequence[PageGroup], overlaps: Sequence[tuple[int, str]], history: ClusterHistory
) -> Iterator[tuple[int, str | None]]:
    """Yield the ids of merged clusters for the groups that their successor falls apart into."""
    part_counts = Counter(cluster_id for _, cluster_id in overlaps)
    for index, cluster_id in overlaps:
        if part_counts[cluster_id] > 1:
            merged_ids = [old for old, new in history.successors.items() if new == cluster_id]
            yield index, history.recognize_among(groups[index], merged_ids)


def _rank_overlaps(groups: Sequence[PageGroup], history: ClusterHistory) -> list[tuple[int, str]]:
    """Return each group index and previous id that share most of either's pages, largest first."""
    group_counts = list(map(history.count_previous_ids, groups))
    totals: Counter[str] = Counter()
    for counts in group_counts:
        totals.update(counts)
    overlaps = sorted(
        (-page_count, index, cluster_id)
        for index, counts in enumerate(group_counts)
        for cluster_id, page_count in counts.items()
        if 2 * page_count >= min(totals[cluster_id], counts.total())
    )
    return [(index, cluster_id) for _, index, cluster_id in overlaps]


def _is_superseded(
    owner: PageGroup, rival: PageGroup, cluster_id: str | None, history: ClusterHistory
) -> bool:
    """Return whether `owner` has only the cluster's URLs, and `rival` its structure on new ones.

    Expired job ads, for example, keep their URLs and get a template of their own.
    """
    is_new = 2 * history.count_previous_ids(rival).total() < len(rival.pages)
    return is_new and not owner.id and history.recognize_group(owner) != cluster_id


def _iter_id_options(content: str, urls: Sequence[str], history: ClusterHistory) -> Iterator[str]:
    """Yield the ids of clusters whose URL pattern matches `urls`, and then unused ids."""
    for cluster in history.clusters:
        # A pattern such as /{slug} says nothing about the template.
        searches = [
            re.compile(pattern.regex).search
            for pattern in cluster.url_patterns
            if pattern.precision >= _MIN_PATTERN_ACCURACY
            and re.search(r"\w", re.sub(r"\{\w*\}|\.\w+$", "", pattern.shape))
        ]
        match_count = sum(any(search(url) for search in searches) for url in urls if searches)
        if match_count >= _MIN_PATTERN_ACCURACY * len(urls):
            yield cluster.id
    for seed in count():
        if (new_id := _hash_id(content, seed)) not in history.used_ids:
            yield new_id


def _hash_id(content: str, seed: int) -> str:
    return "t" + xxh3_64_hexdigest(content.encode("utf-8", "replace"), seed)[:_ID_LENGTH]
