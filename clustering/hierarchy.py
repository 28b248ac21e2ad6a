"""Agglomerative clustering by cosine distance and average linkage, in time linear in the rows.

Equal rows form one leaf, weighted by their count. If there are too many distinct rows, near ones
share a leaf. Neither SciPy nor scikit-learn accepts weighted leaves.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from clustering.arrays import (
    Floats,
    Indices,
    Mask,
    build_membership_matrix,
    build_sparse_matrix,
    count_rows_by_column,
    mix_bits,
)

# The distance matrix takes 4 bytes for each pair of leaves, and most of the time.
MAX_LEAF_COUNT = 1500
_INITIAL_RADIUS = 0.02
_RADIUS_GROWTH_FACTOR = 1.6
# Batch sizes, which bound the memory of intermediate arrays.
_COMPARED_ROW_COUNT = 512
_HASHED_ROW_COUNT = 8192
_DENSE_COLUMN_COUNT = 4096
_MIN_DENSE_FRACTION = 0.04  # a column in more of the rows is faster to multiply as dense


@dataclass(frozen=True)
class Hierarchy:
    """A binary tree. Merge `i` creates node `leaf_count + i`; merges are sorted by height."""

    leaf_of: Indices  # for each row
    children: Indices  # two for each merge
    heights: Floats

    @property
    def leaf_count(self) -> int:
        return len(self.heights) + 1 if len(self.leaf_of) else 0

    def build_descendant_matrix(self) -> sparse.csr_array:
        """Return a matrix of nodes by leaves, with 1 where the leaf descends from the node."""
        leaves = [np.array([leaf]) for leaf in range(self.leaf_count)]
        for left, right in self.children.tolist():
            leaves.append(np.concatenate([leaves[left], leaves[right]]))
        rows = np.repeat(np.arange(len(leaves)), list(map(len, leaves)))
        return build_sparse_matrix(rows, np.concatenate(leaves), (len(leaves), self.leaf_count))

    def find_highest_ancestors(self, is_eligible: Mask) -> Indices:
        """Return for each leaf its highest ancestor that `is_eligible`, or else itself."""
        ancestor = list(range(len(is_eligible)))
        is_covered = is_eligible.tolist()
        for node, children in reversed(list(enumerate(self.children.tolist(), self.leaf_count))):
            if is_covered[node]:
                for child in children:
                    ancestor[child], is_covered[child] = ancestor[node], True
        return np.array(ancestor[: self.leaf_count])


def build_hierarchy(vectors: sparse.csr_array, max_leaf_count: int = MAX_LEAF_COUNT) -> Hierarchy:
    """Return the hierarchy of the rows of `vectors`. It does not depend on the row order."""
    leaf_of, centroids = assign_leaves(vectors, max_leaf_count)
    distances = 1 - compute_similarities(centroids, centroids)
    return Hierarchy(leaf_of, *compute_average_linkage(distances, np.bincount(leaf_of)))


def assign_leaves(
    vectors: sparse.csr_array, max_leaf_count: int
) -> tuple[Indices, sparse.csr_array]:
    """Return the leaf of each row of `vectors`, and the mean unit vector of each leaf.

    The dot product of two such means is exactly the mean cosine between the leaves' rows.
    """
    first_rows, distinct_of = find_distinct_rows(vectors)
    rows = normalize_rows(sparse.csr_array(vectors[first_rows], dtype=np.float32))
    counts = np.bincount(distinct_of).astype(np.float32)
    leaders, leader_of = np.arange(len(first_rows)), np.arange(len(first_rows))
    radius = _INITIAL_RADIUS
    while len(leaders) > max_leaf_count:
        assignment = _assign_leaders(rows[leaders], radius, max_leader_count=2 * max_leaf_count)
        if assignment is not None:
            remaining, assignment = np.unique(assignment, return_inverse=True)
            leaders, leader_of = leaders[remaining], assignment[leader_of]
        radius *= _RADIUS_GROWTH_FACTOR
    fractions = counts / np.bincount(leader_of, counts).astype(np.float32)[leader_of]
    centroids = build_membership_matrix(leader_of, len(leaders), fractions) @ rows
    return leader_of[distinct_of], centroids


def find_distinct_rows(vectors: sparse.csr_array) -> tuple[Indices, Indices]:
    """Return the index of each distinct row of `vectors`, most frequent first, and the inverse."""
    keys = np.zeros(vectors.shape[0], np.uint64)
    for start in range(0, len(keys), _HASHED_ROW_COUNT):
        batch = vectors[start : start + _HASHED_ROW_COUNT]
        values = batch.data.astype(np.float32).view(np.uint32).astype(np.uint64)
        cells = mix_bits(batch.indices.astype(np.uint64) << np.uint64(32) | values) * (values > 0)
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(cells)])
        keys[start : start + _HASHED_ROW_COUNT] = np.diff(sums[batch.indptr])
    _, first_rows, inverse, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.argsort(-counts, kind="stable")
    return first_rows[order], np.argsort(order)[inverse]


def normalize_rows(rows: sparse.csr_array) -> sparse.csr_array:
    """Scale `rows` to unit length in place, and return them. A zero row stays zero."""
    squares = sparse.csr_array((rows.data**2, rows.indices, rows.indptr), shape=rows.shape)
    lengths = np.sqrt(squares.sum(axis=1))
    rows.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(rows.indptr))
    return rows


def compute_similarities(left: sparse.csr_array, right: sparse.csr_array) -> NDArray[np.float32]:
    """Return the dot product of each row of `left` with each row of `right`."""
    left_fractions, right_fractions = (
        count_rows_by_column(rows) / max(rows.shape[0], 1) for rows in (left, right)
    )
    density = left_fractions * right_fractions
    dense_columns = np.flatnonzero(density > _MIN_DENSE_FRACTION**2)
    sparse_columns = np.flatnonzero((density > 0) & (density <= _MIN_DENSE_FRACTION**2))
    products: NDArray[np.float32] = (left[:, sparse_columns] @ right[:, sparse_columns].T).toarray()
    for start in range(0, len(dense_columns), _DENSE_COLUMN_COUNT):
        columns = dense_columns[start : start + _DENSE_COLUMN_COUNT]
        products += left[:, columns].toarray() @ right[:, columns].toarray().T
    return products


def compute_average_linkage(
    distances: NDArray[np.float32], sizes: Indices
) -> tuple[Indices, Floats]:
    """Return the children and height of each merge of leaves that have `sizes`.

    It uses the nearest-neighbor chain algorithm, and overwrites the square matrix `distances`.
    """
    leaf_count = len(sizes)
    weights = sizes.astype(float).tolist()
    np.minimum(distances, distances.T, out=distances)  # asymmetric rounding would cause a cycle
    np.fill_diagonal(distances, np.inf)
    node_at, height_at = list(range(leaf_count)), [0.0] * leaf_count
    children: list[tuple[int, int]] = []
    heights: list[float] = []
    chain: list[int] = []
    while len(heights) < leaf_count - 1:
        chain = chain or [0]
        row = distances[chain[-1]]
        nearest = int(row.argmin())
        if len(chain) == 1 or row[nearest] < row[chain[-2]]:
            chain.append(nearest)
            continue
        target, source = sorted((chain.pop(), chain.pop()))
        height_at[target] = max(
            float(distances[target, source]), height_at[target], height_at[source]
        )
        children.append((node_at[target], node_at[source]))
        heights.append(height_at[target])
        node_at[target] = leaf_count + len(heights) - 1
        fraction = weights[source] / (weights[target] + weights[source])
        weights[target] += weights[source]
        merged = (1 - fraction) * distances[target] + fraction * distances[source]
        distances[target] = distances[:, target] = merged
        distances[:, source] = np.inf
    order = np.argsort(heights, kind="stable")
    sorted_node = np.concatenate([np.arange(leaf_count), leaf_count + np.argsort(order)])
    return sorted_node[np.array(children, np.intp).reshape(-1, 2)[order]], np.array(heights)[order]


def _assign_leaders(rows: sparse.csr_array, radius: float, max_leader_count: int) -> Indices | None:
    """Return a leader within `radius` of each unit row, or None past `max_leader_count` leaders.

    This is leader clustering: a row becomes a leader if no earlier leader is near. A rare
    template therefore keeps a leader, where a random sample would lose it.
    """
    leader_of = np.arange(rows.shape[0])
    leaders = leader_of[:0]
    for start in range(0, rows.shape[0], _COMPARED_ROW_COUNT):
        batch = np.arange(start, min(start + _COMPARED_ROW_COUNT, rows.shape[0]))
        if len(leaders):
            similarities = compute_similarities(rows[batch], rows[leaders])
            has_leader = similarities.max(axis=1) >= 1 - radius
            leader_of[batch[has_leader]] = leaders[similarities.argmax(axis=1)[has_leader]]
            batch = batch[~has_leader]
        is_near = compute_similarities(rows[batch], rows[batch]) >= 1 - radius
        is_unassigned = np.ones(len(batch), bool)
        for index, row in enumerate(batch):
            if is_unassigned[index]:
                leader_of[batch[is_unassigned & is_near[index]]] = row
                is_unassigned &= ~is_near[index]
                is_unassigned[index] = False
        leaders = np.concatenate([leaders, batch[leader_of[batch] == batch]])
        if len(leaders) > max_leader_count:
            return None
    return leader_of
