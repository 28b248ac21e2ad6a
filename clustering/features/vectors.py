"""Pages as vectors of their paths, weighted by rarity."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from clustering.arrays import (
    Floats,
    Hashes,
    Indices,
    binarize,
    count_rows_by_column,
    find_indices,
    hash_strings,
    replace_values,
)
from clustering.features.matrices import (
    PathMatrices,
    SiteMatrices,
    Vocabulary,
    read_path_matrices,
    sum_columns_by_key,
)
from clustering.features.trie import MIN_PAGE_COUNT

# The squared weight of a feature that is on every page. At 0, two pages of one template would be
# compared by their optional blocks alone.
_UBIQUITOUS_WEIGHT = 0.05
# Weights are multiples of its reciprocal, so that sums of their products are exact in any order.
_WEIGHT_RESOLUTION = 32
# Markers that rarely depend on a page's subject. "url 0/" is the first path segment.
_TEMPLATE_MARKER_PREFIXES = ("body", "meta", "url 0/")


def build_path_features(paths: PathMatrices) -> tuple[sparse.csr_array, Hashes]:
    """Return the three views of `paths`, with rich text folded, and the key of each column."""
    return build_path_views(paths, paths.presence, np.arange(len(paths.trie.key)))[:2]


def build_path_views(
    paths: PathMatrices, presence: sparse.csr_array, nodes: Indices
) -> tuple[sparse.csr_array, Hashes, Indices]:
    """Return the rooted, tag-only and local views, their keys, and the columns of each node.

    `presence` has a column for each of `nodes`. The tag-only and local views are unaffected by a
    difference near the root, which changes every rooted path below it.
    """
    views, keys, columns = [presence], [paths.trie.key[nodes]], [np.arange(len(nodes))]
    for node_keys in paths.tag_key[nodes], paths.local_key[nodes]:
        view, distinct_keys = sum_columns_by_key(presence, node_keys)
        columns.append(sum(map(len, keys)) + np.searchsorted(distinct_keys, node_keys))
        views.append(binarize(view))
        keys.append(distinct_keys)
    return sparse.hstack(views, format="csr"), np.concatenate(keys), np.concatenate(columns)


def weight_by_rarity(features: sparse.csr_array, factors: Floats | None = None) -> sparse.csr_array:
    """Return the informative columns of `features`, weighted by rarity times their `factors`."""
    columns, weights = _select_columns(features)
    if factors is not None:
        weights = weights * factors[columns]
    return select_weighted_columns(features, columns, weights)


def compute_rarity_weights(page_fractions: Floats) -> Floats:
    """Return the weight of features that occur on `page_fractions` of the pages."""
    steps: Floats = np.round(np.sqrt(1 + _UBIQUITOUS_WEIGHT - page_fractions) * _WEIGHT_RESOLUTION)
    return steps.astype(np.float32) / _WEIGHT_RESOLUTION


def select_weighted_columns(
    features: sparse.csr_array, columns: Indices, weights: Floats
) -> sparse.csr_array:
    """Return `columns` of `features`, with each nonzero value replaced by its column's weight."""
    selected = features[:, columns]
    return replace_values(selected, weights[selected.indices])


@dataclass(frozen=True)
class RecordVectorizer:
    """Maps records to the vector space of the site that it was fitted on.

    The columns are the site's paths and template markers, and a last one for all unknown paths.
    """

    vocabulary: Vocabulary
    keys: Hashes  # ascending
    weights: Floats

    @classmethod
    def fit_transform(cls, site: SiteMatrices) -> tuple[Self, sparse.csr_array]:
        """Return a vectorizer fitted on `site`, and the vectors of its pages."""
        features, keys, path_count = _build_all_features(site.paths)
        columns, weights = _select_columns(features)
        order = np.argsort(keys[columns])
        vectorizer = cls(site.vocabulary, keys[columns][order], weights[order])
        return vectorizer, vectorizer._project(features, keys, path_count)

    def transform(self, records: Iterable[bytes], urls: Sequence[str]) -> sparse.csr_array:
        """Return the vectors of `records`. `urls` is aligned with them, or empty."""
        paths = read_path_matrices(records, urls, self.vocabulary)
        return self._project(*_build_all_features(paths))

    def get_feature_names(self, paths: PathMatrices) -> list[str]:
        """Return the name of each column. `paths` is of the site that was fitted."""
        trie, markers = paths.trie, paths.markers
        names = dict(zip(hash_strings(markers.names).tolist(), markers.names, strict=True))
        views = ("path", trie.key), ("tags", paths.tag_key), ("local", paths.local_key)
        for view, node_keys in views:
            for node in np.flatnonzero(find_indices(self.keys, node_keys) >= 0).tolist():
                steps = trie.format_css(node).split() if view == "local" else trie.get_steps(node)
                steps = [step.partition(".")[0] if view == "tags" else step for step in steps]
                names[int(node_keys[node])] = f"{view} {' > '.join(steps)}"
        return [*(names[key] for key in self.keys.tolist()), "unknown paths"]

    def _project(
        self, features: sparse.csr_array, keys: Hashes, path_count: int
    ) -> sparse.csr_array:
        indices = find_indices(self.keys, keys)
        is_unknown_path = (indices < 0) & (np.arange(len(keys)) < path_count)
        unknown_counts = features @ is_unknown_path.astype(np.float32)
        known = features[:, np.flatnonzero(indices >= 0)]
        columns = indices[indices >= 0].astype(np.int32)[known.indices]
        shape = (features.shape[0], len(self.keys))
        vectors = sparse.csr_array((self.weights[columns], columns, known.indptr), shape=shape)
        last_column = sparse.csr_array(np.round(np.sqrt(unknown_counts))[:, None])
        return sparse.hstack([vectors, last_column], format="csr")


def _build_all_features(paths: PathMatrices) -> tuple[sparse.csr_array, Hashes, int]:
    """Return the path views and template markers, their keys, and the number of path columns."""
    path_features, path_keys = build_path_features(paths)
    names = paths.markers.names
    columns = np.flatnonzero([name.startswith(_TEMPLATE_MARKER_PREFIXES) for name in names])
    features = sparse.hstack([path_features, paths.markers.presence[:, columns]], format="csr")
    keys = np.concatenate([path_keys, hash_strings(names[column] for column in columns)])
    return features, keys, len(path_keys)


def _select_columns(features: sparse.csr_array) -> tuple[Indices, Floats]:
    """Return the informative columns of `features`, and their weights.

    Rare columns are dropped, except those of an outlier page, which would else equal other pages.
    """
    page_counts, total = count_rows_by_column(features), features.shape[0]
    is_selected = page_counts >= MIN_PAGE_COUNT
    squared_weights = np.where(is_selected, compute_rarity_weights(page_counts / total) ** 2, 0)
    is_outlier = features @ (~is_selected).astype(np.float32) > features @ squared_weights
    is_selected[features[np.flatnonzero(is_outlier)].indices] = True
    return np.flatnonzero(is_selected), compute_rarity_weights(page_counts[is_selected] / total)
