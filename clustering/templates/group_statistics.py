"""Sums over the pages of groups, with a row for each group."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from clustering.arrays import (
    Floats,
    Indices,
    binarize,
    build_membership_matrix,
    count_rows_by_column,
    replace_values,
    scale_rows,
)
from clustering.features.matrices import SiteMatrices, sum_columns_by_key
from clustering.templates.page_types import read_page_types

_DATA_LENGTH_SMOOTHING = 20  # characters; a page with less data has little weight in `layout`
# These elements are visible without text. Each counts as _MEDIA_LENGTH characters of data.
_MEDIA_TAGS = frozenset(("img", "video", "audio", "iframe", "input", "select", "textarea"))
_MEDIA_LENGTH = 12
_MAX_MEDIA_FRACTION = 0.95  # an image on more of the pages is boilerplate, such as a logo


@dataclass(frozen=True)
class TextStatistics:
    """Text length by path, on a log scale so that a price counts beside a description."""

    presence: sparse.csr_array
    text: sparse.csr_array
    data: sparse.csr_array
    total: Floats  # of `text`, including the paths that only one page has

    @classmethod
    def from_lengths(
        cls, presence: sparse.csr_array, text: sparse.csr_array, data: sparse.csr_array
    ) -> Self:
        """Return one row for each page, from its `text` and `data` lengths in characters."""
        text, data = (replace_values(matrix, np.log1p(matrix.data)) for matrix in (text, data))
        is_shared = (count_rows_by_column(presence) > 1) & (count_rows_by_column(text) > 0)
        columns = np.flatnonzero(is_shared)
        return cls(
            binarize(presence[:, columns]), text[:, columns], data[:, columns], text.sum(axis=1)
        )

    def sum_rows(self, membership: sparse.csr_array) -> "TextStatistics":
        """Return the statistics of unions. `membership` is a matrix of unions by rows."""
        arrays = self.presence, self.text, self.data, self.total
        return TextStatistics(*(membership @ array for array in arrays))


@dataclass(frozen=True)
class GroupStatistics:
    sizes: Floats
    folded_vectors: sparse.csr_array  # each page's unit vector, with rich text folded
    unfolded_vectors: sparse.csr_array  # each page's unit path vector in the hierarchy
    by_path: TextStatistics
    by_tag_path: TextStatistics
    by_local_path: TextStatistics
    layout: sparse.csr_array  # the fraction of a page's data at each local path
    markers: sparse.csr_array
    page_types: sparse.csr_array
    languages: sparse.csr_array
    # For each column of `markers`:
    marker_channels: Indices
    marker_totals: Indices  # the number of its pages in the whole application

    def sum_rows(self, membership: sparse.csr_array) -> "GroupStatistics":
        """Return the statistics of unions. `membership` is a matrix of unions by rows."""
        return GroupStatistics(
            membership @ self.sizes,
            membership @ self.folded_vectors,
            membership @ self.unfolded_vectors,
            self.by_path.sum_rows(membership),
            self.by_tag_path.sum_rows(membership),
            self.by_local_path.sum_rows(membership),
            membership @ self.layout,
            membership @ self.markers,
            membership @ self.page_types,
            membership @ self.languages,
            self.marker_channels,
            self.marker_totals,
        )

    def sum_by_group(self, group_of: Indices) -> "GroupStatistics":
        """Return the statistics of the unions of rows with equal `group_of`."""
        return self.sum_rows(build_membership_matrix(group_of, int(group_of.max()) + 1))

    def divide_by_size(self, sums: sparse.csr_array) -> sparse.csr_array:
        """Return the mean over each group's pages, given its row of `sums`."""
        return scale_rows(sums, 1 / self.sizes)


def compute_page_statistics(
    site: SiteMatrices,
    pages: Indices,
    folded_vectors: sparse.csr_array,
    unfolded_vectors: sparse.csr_array,
) -> GroupStatistics:
    """Return statistics in which each of `pages` is a group. The vectors have a row for each."""
    paths = site.paths
    presence = paths.presence[pages]
    nodes = np.flatnonzero(count_rows_by_column(presence))
    presence = presence[:, nodes]
    is_varying = count_rows_by_column(presence) < _MAX_MEDIA_FRACTION * len(pages)
    is_media = paths.trie.has_tag(_MEDIA_TAGS)[nodes] & is_varying
    media = replace_values(presence, is_media[presence.indices] * np.float32(_MEDIA_LENGTH))
    text, data = (
        lengths[pages][:, nodes] + media for lengths in (site.text_lengths, site.data_lengths)
    )
    by_tag_path, by_local_path = (
        [sum_columns_by_key(matrix, keys[nodes])[0] for matrix in (presence, text, data)]
        for keys in (paths.tag_key, paths.local_key)
    )
    local_data = by_local_path[-1]
    layout = scale_rows(local_data, 1 / (local_data.sum(axis=1) + _DATA_LENGTH_SMOOTHING))
    markers = paths.markers.presence[pages]
    marker_totals = count_rows_by_column(markers)
    repeated_markers = np.flatnonzero(marker_totals > 1)
    return GroupStatistics(
        sizes=np.ones(len(pages), np.float32),
        folded_vectors=folded_vectors,
        unfolded_vectors=unfolded_vectors,
        by_path=TextStatistics.from_lengths(presence, text, data),
        by_tag_path=TextStatistics.from_lengths(*by_tag_path),
        by_local_path=TextStatistics.from_lengths(*by_local_path),
        layout=layout[:, np.flatnonzero(count_rows_by_column(layout) > 1)],
        markers=markers[:, repeated_markers],
        page_types=read_page_types(paths.markers, pages),
        languages=paths.markers.languages[pages],
        marker_channels=paths.markers.channel[repeated_markers],
        marker_totals=marker_totals[repeated_markers],
    )
