"""Apply the user's merges and splits to the groups that clustering found."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering.arrays import Indices
from clustering.decisions import Decision, MergeClusters, SplitCluster
from clustering.templates.ids import ClusterHistory, PageGroup
from clustering.templates.site_index import SiteIndex


def apply_overrides(
    site_index: SiteIndex,
    page_groups: Iterable[Indices],
    decisions: Sequence[Decision],
    history: ClusterHistory,
    min_size: int,
) -> tuple[list[PageGroup], tuple[int, ...]]:
    """Return the groups after `decisions`, and the indices of the decisions that had no effect."""
    groups = [PageGroup(pages) for pages in page_groups]
    editor = _GroupEditor(site_index, history, min_size)
    unapplied = []
    for index, decision in enumerate(decisions):
        if isinstance(decision, MergeClusters):
            old, new = editor.merge_groups(groups, decision)
        elif isinstance(decision, SplitCluster):
            old, new = editor.split_group(groups, decision)
        else:
            continue
        groups = [group for group in groups if group not in old] + new
        if not old:
            unapplied.append(index)
    return groups, tuple(unapplied)


@dataclass(frozen=True)
class _GroupEditor:
    """Each method returns the groups that a decision removes, and those that replace them."""

    site_index: SiteIndex
    history: ClusterHistory
    min_size: int

    def merge_groups(
        self, groups: Sequence[PageGroup], decision: MergeClusters
    ) -> tuple[list[PageGroup], list[PageGroup]]:
        anchored = [self._find_anchored_group(groups, urls) for urls in decision.anchors]
        old = list(dict.fromkeys(filter(None, anchored)))
        if None in anchored:
            others = (group for group in groups if group not in old)
            old += [g for g in others if self.history.find_origin(g) in decision.clusters]
        if len(old) <= 1:
            # Clusters that clustering joins by itself are merged, as the user asked.
            return (old, old) if None not in anchored else ([], [])
        pages = self.site_index.sort_by_typicality(np.concatenate([g.pages for g in old]))
        return old, [PageGroup(pages, decision.clusters[0], merged=True)]

    def split_group(
        self, groups: Sequence[PageGroup], decision: SplitCluster
    ) -> tuple[list[PageGroup], list[PageGroup]]:
        group = self._find_anchored_group(groups, decision.anchors)
        if group is None:
            group = next((g for g in groups if self._contains_cluster(g, decision.cluster)), None)
        parts = self._divide_group(group) if group else []
        if group is None or len(parts) == 1:
            return [], []
        # The part that had the id keeps it, also when the other one has outgrown it.
        parts.sort(key=lambda part: self.history.find_origin(part) != decision.cluster)
        return [group], [PageGroup(parts[0].pages, decision.cluster), *parts[1:]]

    def _contains_cluster(self, group: PageGroup, cluster_id: str) -> bool:
        parts = self._divide_group(group)
        return any(self.history.find_origin(part) == cluster_id for part in parts)

    def _divide_group(self, group: PageGroup) -> list[PageGroup]:
        parts = self.site_index.split_group(group.pages, self.min_size)
        return [PageGroup(self.site_index.sort_by_typicality(part)) for part in parts]

    def _find_anchored_group(
        self, groups: Sequence[PageGroup], urls: Sequence[str]
    ) -> PageGroup | None:
        """Return the group with the most of `urls`, or None if no group has one."""
        pages = [self._page_indices[url] for url in urls if url in self._page_indices]
        votes = Counter({group: int(np.isin(group.pages, pages).sum()) for group in groups})
        return next((group for group, count in votes.most_common(1) if count), None)

    @cached_property
    def _page_indices(self) -> dict[str, int]:
        return {url: index for index, url in enumerate(self.site_index.urls)}
