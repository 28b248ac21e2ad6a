"""The hierarchy for display: the tree above the good clusters, and one level below them."""

from collections.abc import Sequence

import numpy as np

from clustering.arrays import Indices
from clustering.hierarchy import compute_average_linkage, compute_similarities
from clustering.results import Branch
from clustering.templates.site_index import SiteIndex

_MAX_CLUSTER_COUNT = 150
_MAX_EXPANDED_COUNT = 30  # clusters whose two main branches are included
_HEIGHT_DIGITS = 3


def build_outline(
    site: SiteIndex,
    clusters: Sequence[Indices],
    ids: Sequence[str],
    branches: Sequence[list[Indices]],
) -> tuple[Branch, ...]:
    """Return the tree over `clusters` (largest first) and their `branches`, root first.

    The root counts every page of `site`, including the unclustered ones.
    """
    clusters, page_count = clusters[:_MAX_CLUSTER_COUNT], len(site.urls)
    if not clusters:
        return (Branch(None, page_count, 1.0),)
    means = site.compute_means(clusters, site.vectors)
    distances = (1 - compute_similarities(means, means)).clip(0)
    sizes, heights = list(map(len, clusters)), distances.diagonal().tolist()
    children, merge_heights = compute_average_linkage(distances, np.array(sizes))
    for (left, right), height in zip(children.tolist(), merge_heights.tolist(), strict=True):
        sizes.append(sizes[left] + sizes[right])
        heights.append(max(height, heights[left], heights[right]))
    outline = [] if sizes[-1] == page_count else [Branch(None, page_count, 1.0)]
    queue: list[tuple[int, int | None]] = [(len(sizes) - 1, 0 if outline else None)]
    for node, parent in queue:
        index, height = len(outline), round(heights[node], _HEIGHT_DIGITS)
        is_cluster = node < len(clusters)
        outline.append(Branch(parent, sizes[node], height, ids[node] if is_cluster else None))
        if not is_cluster:
            queue += [(child, index) for child in children[node - len(clusters)].tolist()]
        elif node < _MAX_EXPANDED_COUNT and len(parts := branches[node]) > 1:
            means = site.compute_means(parts, site.vectors)
            variances = (1 - means.power(2).sum(axis=1)).clip(0, height).tolist()
            outline += [
                Branch(index, len(part), round(variance, _HEIGHT_DIGITS))
                for part, variance in zip(parts, variances, strict=True)
            ]
    return tuple(outline)
