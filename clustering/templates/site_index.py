"""Queries on groups of a site's pages. A group is an array of page indices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clustering.arrays import Indices, scale_rows, split_by_group
from clustering.features.matrices import SiteMatrices
from clustering.hierarchy import build_hierarchy, compute_similarities, normalize_rows

# Enough pages to find a group's two main branches.
_SPLIT_SAMPLE_SIZE = 200


@dataclass(frozen=True)
class SiteIndex:
    urls: Sequence[str]
    matrices: SiteMatrices
    vectors: sparse.csr_array  # of unit length, one for each row of the matrices
    row_of: Indices  # for each page
    rank: Indices  # each page's position in an order that does not depend on the input order

    def compute_means(
        self, groups: Sequence[Indices], matrix: sparse.csr_array
    ) -> sparse.csr_array:
        """Return the mean row of `matrix` for each of `groups`."""
        sizes = np.array([len(group) for group in groups], np.intp)
        rows = self.row_of[np.concatenate([*groups, sizes[:0]])].astype(np.int32)
        cells = (np.repeat(np.arange(len(groups), dtype=np.int32), sizes), rows)
        ones = np.ones(len(rows), np.float32)
        counts = sparse.csr_array((ones, cells), shape=(len(groups), matrix.shape[0]))
        return scale_rows(counts @ matrix, 1 / sizes)

    def compute_centroids(self, groups: Sequence[Indices]) -> sparse.csr_array:
        """Return the normalized mean vector of each of `groups`."""
        return normalize_rows(self.compute_means(groups, self.vectors))

    def sort_by_typicality(self, group: Indices) -> Indices:
        """Return the pages of `group` by descending mean similarity to the others."""
        rows, inverse, counts = np.unique(
            self.row_of[group], return_inverse=True, return_counts=True
        )
        vectors = self.vectors[rows]
        similarities = vectors @ (counts.astype(np.float32) @ vectors) / len(group)
        return group[np.lexsort((self.rank[group], -similarities.round(4)[inverse]))]

    def split_group(self, group: Indices, min_size: int) -> list[Indices]:
        """Return the two main branches of `group`, or [group] if one is below `min_size`.

        The root merge usually separates only a few outliers, so each merge is scored by its
        height and by the size of its smaller side.
        """
        if len(group) < 2 * min_size:
            return [group]
        rows, inverse = np.unique(self.row_of[group], return_inverse=True)
        sample = np.sort(self.row_of[group])[:: -(-len(group) // _SPLIT_SAMPLE_SIZE)]
        vectors = self.vectors[sample]
        hierarchy = build_hierarchy(vectors)
        if not len(hierarchy.heights):
            return [group]
        descendants = hierarchy.build_descendant_matrix()[:, hierarchy.leaf_of]
        smaller_sizes = descendants.sum(axis=1)[hierarchy.children].min(axis=1)
        is_large_enough = smaller_sizes * len(group) / len(sample) >= min_size
        merge = int((hierarchy.heights * np.sqrt(smaller_sizes) * is_large_enough).argmax())
        centroids = normalize_rows(descendants[hierarchy.children[merge]] @ vectors)
        side_of = compute_similarities(self.vectors[rows], centroids).argmax(axis=1)[inverse]
        branches = [group[side] for side in split_by_group(side_of, 2)]
        if min(map(len, branches)) < min_size:
            return [group]
        return sorted(branches, key=len, reverse=True)
