"""The 2002 paper's test of a good cluster: one wrapper handles all of its pages."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from clustering.arrays import Indices
from clustering.templates.site_index import SiteIndex

# Takes groups of pages, most typical first, and returns those that each group's wrapper handles.
WrapperCheck = Callable[[Sequence[Sequence[int]]], Sequence[Sequence[int]]]

# If more pages fail, the group probably has two templates, so its branches are checked.
_MAX_FAILURE_FRACTION = 0.05
_MAX_SPLIT_DEPTH = 2  # each level parses the group's pages again


def check_groups(
    site: SiteIndex,
    groups: list[Indices],
    check: WrapperCheck,
    min_size: int,
    max_split_depth: int = _MAX_SPLIT_DEPTH,
) -> list[list[Indices]]:
    """Return the good clusters of each of `groups`: its pages that pass `check`, or its branches'.

    A good cluster has at least `min_size` pages.
    """
    results = check([group.tolist() for group in groups]) if groups else []
    handled = [group[np.isin(group, pages)] for group, pages in zip(groups, results, strict=True)]
    clusters = [[pages] if len(pages) >= min_size else [] for pages in handled]
    parents: list[int] = []
    branches: list[Indices] = []
    for index, group in enumerate(groups if max_split_depth else []):
        if len(handled[index]) < (1 - _MAX_FAILURE_FRACTION) * len(group):
            parts = site.split_group(group, min_size)
            if len(parts) > 1:
                parents += [index] * len(parts)
                branches += map(site.sort_by_typicality, parts)
    if not branches:
        return clusters
    alternatives: dict[int, list[Indices]] = defaultdict(list)
    branch_results = check_groups(site, branches, check, min_size, max_split_depth - 1)
    for index, branch_clusters in zip(parents, branch_results, strict=True):
        alternatives[index] += branch_clusters
    for index, alternative in alternatives.items():
        if sum(map(len, alternative)) > sum(map(len, clusters[index])):
            clusters[index] = alternative
    return clusters
