"""From a site's matrices to groups of pages, one web application at a time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from clustering.arrays import Indices, binarize, count_rows_by_column, split_by_group
from clustering.features.matrices import PathMatrices, SiteMatrices, sum_columns_by_key
from clustering.features.representation import append_word_vectors, compute_path_vectors
from clustering.features.vectors import weight_by_rarity
from clustering.hierarchy import Hierarchy, build_hierarchy, normalize_rows
from clustering.templates.exclusive_fields import split_groups
from clustering.templates.group_statistics import GroupStatistics, compute_page_statistics
from clustering.templates.merge_classifier import MergeClassifier
from clustering.templates.merge_features import MergeFeatures, compute_merge_features
from clustering.templates.selection import merge_groups, select_nodes

# Pages at this distance share no boilerplate: they come from different applications on one host.
_MIN_APPLICATION_DISTANCE = 0.85
# The cost is quadratic in the leaves, and more of them only subdivide templates.
_APPLICATION_LEAF_COUNT = 300
TEMPLATE_LEAF_COUNT = 400
_MAX_SPLIT_ROUND_COUNT = 3  # each round splits a group in at most three
_TYPICAL_CLASS_FRACTION = 0.15  # of paths end in a class, even in a table layout


@dataclass(frozen=True)
class Application:
    """Pages that share boilerplate. Feature rarity and marker reliability are measured on them."""

    hierarchy: Hierarchy
    leaves: GroupStatistics
    merges: MergeFeatures
    classlessness: float

    @classmethod
    def from_pages(
        cls,
        site: SiteMatrices,
        pages: Indices,
        path_features: sparse.csr_array,
        basis_matrix: sparse.csr_array | None = None,
    ) -> Self:
        """Return the application of `pages`. With `basis_matrix`, its rows form the hierarchy."""
        path_vectors = compute_path_vectors(site, pages)
        if basis_matrix is None:
            vectors = append_word_vectors(site, pages, path_vectors)
        else:
            vectors = basis_matrix[pages]
        hierarchy = build_hierarchy(vectors, TEMPLATE_LEAF_COUNT)
        folded_vectors = normalize_rows(weight_by_rarity(path_features[pages]))
        statistics = compute_page_statistics(site, pages, folded_vectors, path_vectors)
        leaves = statistics.sum_by_group(hierarchy.leaf_of)
        nodes = leaves.sum_rows(hierarchy.build_descendant_matrix())
        merges = compute_merge_features(nodes, *hierarchy.children.T)
        page_counts = count_rows_by_column(site.paths.presence[pages])
        class_fraction = np.average(site.paths.trie.has_class, weights=page_counts)
        return cls(hierarchy, leaves, merges, max(0, 1 - class_fraction / _TYPICAL_CLASS_FRACTION))

    def build_classifier(self, detail: int = 0) -> MergeClassifier:
        """Return the merge classifier for `detail`, calibrated on this application."""
        return MergeClassifier.calibrate(self.leaves, self.merges, self.classlessness, detail)

    def select_nodes(self, classifier: MergeClassifier) -> Indices:
        """Return each leaf's node among those of the hierarchy that `classifier` selects."""
        sizes = self.hierarchy.build_descendant_matrix() @ self.leaves.sizes
        return select_nodes(self.hierarchy, sizes, classifier.compute_log_odds(self.merges))

    def assign_groups(self, classifier: MergeClassifier) -> Indices:
        """Return each page's group according to `classifier`."""
        group_of = merge_groups(self.leaves, self.select_nodes(classifier), classifier)
        for _ in range(_MAX_SPLIT_ROUND_COUNT):
            part_of = split_groups(self.leaves, group_of, classifier)
            if part_of.max() == group_of.max():
                break
            group_of = merge_groups(self.leaves, part_of, classifier)
        return group_of[self.hierarchy.leaf_of]


def find_applications(paths: PathMatrices) -> list[Indices]:
    """Return the pages of each application in `paths`.

    Tag-only paths and the `body` are ignored, because any two applications share them.
    """
    parent = paths.trie.parent
    nodes = np.flatnonzero(parent[parent] != parent)
    rooted = paths.presence[:, nodes]
    local = binarize(sum_columns_by_key(rooted, paths.local_key[nodes])[0])
    vectors = sparse.hstack([rooted, local], format="csr")
    hierarchy = build_hierarchy(vectors, _APPLICATION_LEAF_COUNT)
    is_below_cut = np.r_[
        np.ones(hierarchy.leaf_count, bool), hierarchy.heights < _MIN_APPLICATION_DISTANCE
    ]
    roots, root_of = np.unique(hierarchy.find_highest_ancestors(is_below_cut), return_inverse=True)
    return split_by_group(root_of[hierarchy.leaf_of], len(roots))


def group_pages(
    site: SiteMatrices,
    path_features: sparse.csr_array,
    basis_matrix: sparse.csr_array | None,
    detail: int,
) -> Indices:
    """Return the group, of any size, of each page in `site`."""
    group_of = np.zeros(site.page_count, np.intp)
    group_count = 0
    for pages in find_applications(site.paths):
        if len(pages) > 1:
            application = Application.from_pages(site, pages, path_features, basis_matrix)
            group_of[pages] = application.assign_groups(application.build_classifier(detail))
        group_of[pages] += group_count
        group_count = int(group_of[pages].max()) + 1
    return group_of
