"""Measure how pairs of groups differ. Each measure ranges from 0, for equal groups, to 1."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Indices, replace_values, scale_rows
from clustering.features.markers import CHANNELS
from clustering.templates.group_statistics import GroupStatistics, TextStatistics

MIN_PATH_FRACTION = 0.05  # a wrapper has no field for a path on fewer of its pages
_MIN_CORE_FRACTION = 0.8  # and it relies on the paths that more than this fraction have
_CORE_SMOOTHING = 4.0  # the weight of one text
# The weight of two short texts. Between tag paths, a smaller miss is usually a banner.
_TAG_SMOOTHING = 8.0
_MIN_FREQUENCY_DIFFERENCE = 0.3  # in a column's fraction of pages; smaller ones are ignored
# Higher values merge the templates of a small sample; lower values trust coincidental words.
_STANDARD_ERROR_FACTOR = 0.5
_TOLERANCE = 1e-3
_PRIOR_VARIANCE = 0.3  # of one pseudo-page, so that a few pages do not appear as a tight group


@dataclass(frozen=True)
class MergeFeatures:
    """Each array has one entry for each pair of groups."""

    distance: Floats  # the mean cosine distance between the two groups' pages
    centroid_gap: Floats  # the distance between their centroids that variance does not explain
    # The fraction of one group's text that the other's wrapper would miss. An optional block
    # causes a miss in one direction, and two different blocks cause one in both.
    min_miss: Floats
    max_miss: Floats
    tag_miss: Floats  # `min_miss` for a wrapper that ignores classes
    core_miss: Floats  # the smaller fraction of a group's core fields that the other lacks
    layout_shift: Floats  # the distance between the distributions of data over the page
    # By pair, channel and side: how well that side's best marker separates the groups.
    markers: Floats
    # The same, discounted by the marker's pages in other groups. A marker that cuts across the
    # site's templates names a section, a language or a table.
    own_markers: Floats
    # By pair and side, the same for the best field, named page type and language.
    fields: Floats
    page_types: Floats
    languages: Floats
    min_size: Floats  # the number of pages in the smaller group
    is_proposed: bool = False  # the pairs were chosen for their exclusive fields

    @property
    def separation(self) -> Floats:
        """By pair and channel: how well a marker of either side separates the groups."""
        best: Floats = self.markers.max(axis=2)
        return best


def compute_merge_features(groups: GroupStatistics, left: Indices, right: Indices) -> MergeFeatures:
    """Return the features of each pair of rows of `groups` in `left` and `right`."""
    vectors = groups.divide_by_size(groups.folded_vectors)
    misses = _compute_misses(groups, groups.by_path, left, right, _TOLERANCE)
    tag_misses = _compute_misses(groups, groups.by_tag_path, left, right, _TAG_SMOOTHING)
    markers, own_markers = _compute_marker_separation(groups, left, right)
    return MergeFeatures(
        distance=1 - _dot_rows(vectors[left], vectors[right]),
        centroid_gap=_compute_centroid_gap(groups, left, right),
        min_miss=np.minimum(*misses),
        max_miss=np.maximum(*misses),
        tag_miss=np.minimum(*tag_misses),
        core_miss=_compute_core_miss(groups, left, right),
        layout_shift=_compute_layout_shift(groups, left, right),
        markers=markers,
        own_markers=own_markers,
        fields=_compute_best_separation(groups.by_path.presence, groups.sizes, left, right),
        page_types=_compute_best_separation(groups.page_types, groups.sizes, left, right),
        languages=_compute_best_separation(groups.languages, groups.sizes, left, right),
        min_size=np.minimum(groups.sizes[left], groups.sizes[right]),
    )


def _compute_centroid_gap(groups: GroupStatistics, left: Indices, right: Indices) -> Floats:
    """Return the centroid distance, less that expected between two samples of one population."""
    centroids, sizes = groups.divide_by_size(groups.unfolded_vectors), groups.sizes
    squares = centroids.power(2).sum(axis=1)
    scatter = sizes * (1 - squares).clip(0)
    variance = (scatter[left] + scatter[right] + _PRIOR_VARIANCE) / (sizes[left] + sizes[right] - 1)
    observed = squares[left] + squares[right] - 2 * _dot_rows(centroids[left], centroids[right])
    expected = variance * (1 / sizes[left] + 1 / sizes[right])
    gaps: Floats = np.sqrt((observed - expected).clip(0) / 2)
    return gaps


def _compute_misses(
    groups: GroupStatistics, texts: TextStatistics, left: Indices, right: Indices, smoothing: float
) -> list[Floats]:
    """Return for each side its text at paths that the other lacks, relative to its other data."""
    fractions = groups.divide_by_size(texts.presence)
    has_path = replace_values(fractions, fractions.data > MIN_PATH_FRACTION)
    misses: list[Floats] = []
    for side, other in (left, right), (right, left):
        other_paths, sizes = has_path[other], groups.sizes[side]
        missed = (texts.total[side] - _dot_rows(texts.text[side], other_paths)) / sizes
        missed[missed < _TOLERANCE * (1 + texts.total[side] / sizes)] = 0
        extracted = _dot_rows(texts.data[side], other_paths) / sizes
        misses.append(missed / (missed + extracted + smoothing))
    return misses


def _compute_core_miss(groups: GroupStatistics, left: Indices, right: Indices) -> Floats:
    fractions = groups.divide_by_size(groups.by_local_path.presence)
    is_core = replace_values(fractions, fractions.data > _MIN_CORE_FRACTION)
    core_data = groups.divide_by_size(groups.by_local_path.data).multiply(is_core)
    totals = core_data.sum(axis=1)
    misses = (
        (totals[side] - _dot_rows(core_data[side], fractions[other]))
        / (totals[side] + _CORE_SMOOTHING)
        for side, other in ((left, right), (right, left))
    )
    min_miss: Floats = np.minimum(*misses)
    return min_miss


def _compute_layout_shift(groups: GroupStatistics, left: Indices, right: Indices) -> Floats:
    """Return the Hellinger distance between the two groups' distributions of data over paths."""
    totals = groups.layout.sum(axis=1)
    roots = scale_rows(groups.layout, 1 / np.where(totals > 0, totals, 1)).sqrt()
    distances = np.sqrt((1 - _dot_rows(roots[left], roots[right])).clip(0))
    return np.where(totals[left] + totals[right] > 0, distances, 0)


class _Separations(NamedTuple):
    """The columns whose frequencies differ between the two sides of a pair."""

    pair: Indices
    side: Indices  # the one on which the column is more frequent
    column: Indices
    strength: Floats  # the difference in frequency, less part of its standard error
    page_count: Floats  # on both sides


def _find_separations(
    counts: sparse.csr_array, sizes: Floats, left: Indices, right: Indices
) -> _Separations:
    """Return the separating columns of `counts`, which has a row for each group of `sizes`."""
    fractions = scale_rows(counts, 1 / sizes)
    differences = (fractions[left] - fractions[right]).tocoo()
    is_large = abs(differences.data) > _MIN_FREQUENCY_DIFFERENCE
    pair, column, difference = (
        array[is_large] for array in (*differences.coords, differences.data)
    )
    page_count = np.zeros(0, np.float32)
    if len(pair):
        pooled_counts = counts[left] + counts[right]
        pooled_counts.sum_duplicates()
        page_count = pooled_counts[pair, column]
    left_sizes, right_sizes = sizes[left[pair]], sizes[right[pair]]
    pooled = page_count / (left_sizes + right_sizes)
    error = np.sqrt((pooled * (1 - pooled)).clip(0) * (1 / left_sizes + 1 / right_sizes))
    strength = abs(difference) - _STANDARD_ERROR_FACTOR * error
    return _Separations(pair, (difference > 0).astype(np.intp), column, strength, page_count)


def _compute_best_separation(
    counts: sparse.csr_array, sizes: Floats, left: Indices, right: Indices
) -> Floats:
    """Return, by pair and side, the strength of that side's best column of `counts`."""
    found = _find_separations(counts, sizes, left, right)
    best = np.zeros((len(left), 2), np.float32)
    np.maximum.at(best, (found.pair, found.side), found.strength)
    return best


def _compute_marker_separation(
    groups: GroupStatistics, left: Indices, right: Indices
) -> tuple[Floats, Floats]:
    """Return `MergeFeatures.markers` and `MergeFeatures.own_markers`."""
    found = _find_separations(groups.markers, groups.sizes, left, right)
    cells = found.pair, groups.marker_channels[found.column], found.side
    markers, own_markers = np.zeros((2, len(left), len(CHANNELS), 2), np.float32)
    np.maximum.at(markers, cells, found.strength)
    own_fraction = found.page_count / groups.marker_totals[found.column]
    np.maximum.at(own_markers, cells, found.strength * own_fraction)
    return markers, own_markers


def _dot_rows(left: sparse.csr_array, right: sparse.csr_array) -> Floats:
    products: Floats = left.multiply(right).sum(axis=1)
    return products
