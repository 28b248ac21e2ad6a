"""The paper's hierarchy: agglomerative clustering that keeps every level.

`clustering.hierarchy` merges near pages into one leaf, which is too coarse here: with the weight
`cnt`, whole templates are within a distance of 0.01.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Indices, build_membership_matrix
from clustering.errors import PagekinError
from clustering.hierarchy import (
    compute_average_linkage,
    compute_similarities,
    find_distinct_rows,
    normalize_rows,
)
from evaluation.paper.representations import Metric

# Linking this many distinct vectors exactly takes about 0.6 GB, and both grow with its square.
MAX_EXACT_VECTOR_COUNT = 5000
# Above it, the lowest merges are found within partitions. Larger ones are more exact and slower.
_PARTITION_FRACTION = 0.4
_POWER_ITERATION_COUNT = 8
_HEIGHT_DIGITS = 12  # heights that differ by less are one level


@dataclass(frozen=True)
class Dendrogram:
    """Equal vectors form one leaf. Merge `i` creates node `leaf_count + i`, by ascending height."""

    leaf_of: Indices  # for each page
    children: Indices
    heights: Floats
    is_exact: bool = True


def build_dendrogram(
    vectors: sparse.csr_array, metric: Metric, max_exact_count: int = MAX_EXACT_VECTOR_COUNT
) -> Dendrogram:
    """Return the hierarchy of one or more `vectors` under `metric`, for any row order."""
    rows = sparse.csr_array(vectors, dtype=np.float64, copy=True)
    if metric.distance == "cosine":
        rows = normalize_rows(rows)
    first_rows, leaf_of = find_distinct_rows(rows)
    rows, sizes = rows[first_rows], np.bincount(leaf_of)
    is_exact = len(sizes) <= max_exact_count
    if is_exact:
        children, heights = _link_exactly(rows, sizes, metric)
    elif metric == Metric():
        children, heights = _link_approximately(rows, sizes, max_exact_count)
    else:
        raise PagekinError(
            f"{metric} takes at most {max_exact_count:,} distinct pages, not {len(sizes):,}: "
            "label fewer, or use the default distance and linkage"
        )
    return Dendrogram(leaf_of, children, np.round(heights, _HEIGHT_DIGITS), is_exact)


def _link_exactly(rows: sparse.csr_array, sizes: Indices, metric: Metric) -> tuple[Indices, Floats]:
    distances = compute_similarities(rows, rows)
    if metric.distance == "cosine":
        np.subtract(1, distances, out=distances)
    else:
        squares = distances.diagonal().copy()
        distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * distances, 0))
    if metric.linkage == "average" or len(sizes) == 1:
        return compute_average_linkage(distances, sizes)
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    # The nearest and the farthest pair are the same however many pages a leaf holds.
    merges = linkage(np.maximum(squareform(distances, checks=False), 0), metric.linkage)
    return merges[:, :2].astype(np.intp), merges[:, 2]


def _link_approximately(
    rows: sparse.csr_array, sizes: Indices, max_size: int
) -> tuple[Indices, Floats]:
    """Return merges found within partitions of `rows`, then exactly among `max_size` clusters.

    The dot product of two clusters' mean unit vectors is the mean cosine between their pages.
    """
    row_count = len(sizes)
    pairs, heights = [], []  # a merge is identified by one leaf from each side
    for partition in _iter_partitions(rows, max(int(max_size * _PARTITION_FRACTION), 2)):
        children, partition_heights = _link_exactly(rows[partition], sizes[partition], Metric())
        pairs.append(partition[_convert_to_leaf_pairs(children)])
        heights.append(partition_heights)
    lowest = np.argsort(np.concatenate(heights), kind="stable")[: row_count - max_size]
    low_pairs, low_heights = np.concatenate(pairs)[lowest], np.concatenate(heights)[lowest]

    from scipy.sparse.csgraph import connected_components

    adjacency = sparse.coo_array(
        (np.ones(len(lowest)), tuple(low_pairs.T)), shape=(row_count, row_count)
    )
    clusters, cluster_of = connected_components(adjacency, directed=False)
    cluster_sizes = np.bincount(cluster_of, sizes)
    means = build_membership_matrix(cluster_of, clusters, sizes / cluster_sizes[cluster_of]) @ rows
    children, top_heights = _link_exactly(means, cluster_sizes.astype(np.intp), Metric())
    top_pairs = np.unique(cluster_of, return_index=True)[1][_convert_to_leaf_pairs(children)]
    all_heights = np.concatenate([low_heights, np.maximum(top_heights, low_heights[-1])])
    return _convert_to_node_pairs(np.concatenate([low_pairs, top_pairs])), all_heights


def _iter_partitions(rows: sparse.csr_array, max_size: int) -> Iterator[Indices]:
    """Yield sets of at most `max_size` rows, split recursively at a gap in the first component."""
    stack = [np.arange(rows.shape[0])]
    while stack:
        partition = stack.pop()
        if len(partition) <= max_size:
            yield partition
            continue
        block = rows[partition]
        projections = np.random.default_rng(0).random(len(partition))
        for _ in range(_POWER_ITERATION_COUNT):
            projections = block @ (block.T @ (projections - projections.mean()))
            projections /= np.abs(projections).max() or 1
        order = np.argsort(projections, kind="stable")
        margin = len(partition) // 4
        cut = margin + 1 + np.diff(projections[order])[margin : len(partition) - margin].argmax()
        stack += [partition[order[:cut]], partition[order[cut:]]]


def _convert_to_leaf_pairs(children: Indices) -> Indices:
    leaf_under = list(range(len(children) + 1))
    for left in children[:, 0].tolist():
        leaf_under.append(leaf_under[left])
    return np.array(leaf_under)[children]


def _convert_to_node_pairs(leaf_pairs: Indices) -> Indices:
    """Return the inverse of `_convert_to_leaf_pairs`."""
    from scipy.cluster.hierarchy import DisjointSet

    leaf_count = len(leaf_pairs) + 1
    clusters, node_of = DisjointSet(range(leaf_count)), list(range(leaf_count))
    children = []
    for node, (left, right) in enumerate(leaf_pairs.tolist(), leaf_count):
        children.append((node_of[clusters[left]], node_of[clusters[right]]))
        clusters.merge(left, right)
        node_of[clusters[left]] = node
    return np.array(children, np.intp)
