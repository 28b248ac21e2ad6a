"""Split a group whose fields fall into sets that exclude each other.

Two content types in one frame are near in the hierarchy, which may then sort their pages by an
optional block instead. No page has the fields of both types, so no single wrapper gives their data.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Indices, Mask, build_sparse_matrix, split_by_group
from clustering.features.trie import MIN_PAGE_COUNT
from clustering.templates.group_statistics import GroupStatistics
from clustering.templates.merge_classifier import MergeClassifier
from clustering.templates.merge_features import MergeFeatures, compute_merge_features

# Two fields exclude each other if at most this fraction of the rarer one's pages have both.
_MAX_OVERLAP_FRACTION = 0.03
# The comparison is quadratic in the fields of a group.
_MAX_FIELD_COUNT = 300
# More proposals find rarer types, and give chance more opportunities to split a template.
_MAX_PROPOSAL_COUNT = 6

# A group's index, and the leaves of each of two sides. Its other leaves are on neither side.
Proposal = tuple[int, Indices, Indices]


def split_groups(
    leaves: GroupStatistics, group_of: Indices, classifier: MergeClassifier
) -> Indices:
    """Return each leaf's group, after the best split of each group that `classifier` accepts."""
    proposals = propose_splits(leaves, group_of)
    if not proposals:
        return group_of
    log_odds = classifier.compute_log_odds(compute_split_features(leaves, proposals))
    part_of = np.zeros_like(group_of)
    for index in np.argsort(log_odds, kind="stable")[(log_odds <= 0).sum() :]:  # the best is last
        group, first, second = proposals[index]
        part_of[group_of == group] = 0
        part_of[first], part_of[second] = 1, 2
    return np.unique(3 * group_of + part_of, return_inverse=True)[1]


def propose_splits(leaves: GroupStatistics, group_of: Indices) -> list[Proposal]:
    """Return the pairs of leaf sets in each group that have mutually exclusive fields."""
    has_field = leaves.divide_by_size(leaves.by_path.presence) > 1 / 2
    return [
        (group, rows[first], rows[second])
        for group, rows in enumerate(split_by_group(group_of, int(group_of.max()) + 1))
        if len(rows) > 1 and leaves.sizes[rows].sum() >= 2 * MIN_PAGE_COUNT
        for first, second in _iter_exclusive_sides(has_field[rows], leaves.sizes[rows])
    ]


def compute_split_features(leaves: GroupStatistics, proposals: list[Proposal]) -> MergeFeatures:
    """Return the features of the two sides of each of `proposals`."""
    sides = [side for _, *pair in proposals for side in pair]
    rows = np.repeat(np.arange(len(sides)), list(map(len, sides)))
    membership = build_sparse_matrix(rows, np.concatenate(sides), (len(sides), len(leaves.sizes)))
    left = np.arange(0, len(sides), 2)
    features = compute_merge_features(leaves.sum_rows(membership), left, left + 1)
    return replace(features, is_proposed=True)


def _iter_exclusive_sides(
    has_field: sparse.csr_array, sizes: Floats
) -> Iterator[tuple[Mask, Mask]]:
    """Yield masks of the rows that have each of two exclusive fields, the largest pairs first."""
    page_counts = sizes @ has_field
    is_varying = (page_counts >= MIN_PAGE_COUNT) & (page_counts <= sizes.sum() - MIN_PAGE_COUNT)
    columns = np.flatnonzero(is_varying)
    columns = columns[np.argsort(-page_counts[columns], kind="stable")]
    distinct = {row.tobytes(): row for row in has_field[:, columns].T.toarray()}
    fields = np.array(list(distinct.values())[:_MAX_FIELD_COUNT], bool).reshape(-1, len(sizes))
    overlaps = (fields * sizes) @ fields.T
    counts = overlaps.diagonal()
    is_exclusive = overlaps <= _MAX_OVERLAP_FRACTION * np.minimum.outer(counts, counts)
    pair_counts = np.triu(np.outer(counts, counts) * is_exclusive)
    for _ in range(_MAX_PROPOSAL_COUNT):
        if not pair_counts.any():
            return
        first, second = np.unravel_index(pair_counts.argmax(), pair_counts.shape)
        yield fields[first] & ~fields[second], fields[second] & ~fields[first]
        # Optional fields of the same two sides would propose nearly the same split again.
        repeats = np.outer(*(overlaps[[first, second]] > counts / 2))
        pair_counts[repeats | repeats.T] = 0
