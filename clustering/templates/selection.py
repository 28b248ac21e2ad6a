"""Select disjoint nodes of a hierarchy, then merge those that the hierarchy wrongly separated."""

import numpy as np

from clustering.arrays import Floats, Indices
from clustering.hierarchy import Hierarchy, compute_similarities
from clustering.templates.group_statistics import GroupStatistics
from clustering.templates.merge_classifier import MergeClassifier
from clustering.templates.merge_features import compute_merge_features

_NEIGHBOR_COUNT = 4  # larger groups that each group is compared with
_MAX_ROUND_COUNT = 12


def select_nodes(hierarchy: Hierarchy, sizes: Floats, log_odds: Floats) -> Indices:
    """Return each leaf's group: the disjoint nodes whose merges have the lowest total `log_odds`.

    A merge is weighted by the `sizes` of its children, so a few outliers cannot split a large
    cluster. Inside a selected node, a branch with positive log-odds becomes a separate group,
    which `merge_groups` then compares with the whole.
    """
    left, right = hierarchy.children.T
    gains = (-log_odds * np.sqrt(sizes[left] * sizes[right])).tolist()
    merged_gain, best_gain = [0.0] * hierarchy.leaf_count, [0.0] * hierarchy.leaf_count
    for (first, second), gain in zip(hierarchy.children.tolist(), gains, strict=True):
        merged_gain.append(merged_gain[first] + merged_gain[second] + gain)
        best_gain.append(max(merged_gain[-1], best_gain[first] + best_gain[second]))
    group_of = np.arange(len(merged_gain))
    is_selected = np.equal(merged_gain, best_gain)
    for merge in reversed(range(len(gains))):
        if is_selected[node := hierarchy.leaf_count + merge]:
            smaller, larger = sorted(hierarchy.children[merge], key=sizes.__getitem__)
            is_selected[smaller] = is_selected[larger] = True
            group_of[larger] = group_of[node]
            if log_odds[merge] <= 0:
                group_of[smaller] = group_of[node]
    return np.unique(group_of[: hierarchy.leaf_count], return_inverse=True)[1]


def merge_groups(
    leaves: GroupStatistics, group_of: Indices, classifier: MergeClassifier
) -> Indices:
    """Return each leaf's group, after the merges of `group_of` that `classifier` accepts."""
    groups = leaves.sum_by_group(group_of)
    for _ in range(_MAX_ROUND_COUNT):
        target_of = _merge_neighbors(groups, classifier)
        if target_of.max() + 1 == len(target_of):
            break
        groups, group_of = groups.sum_by_group(target_of), target_of[group_of]
    return group_of


def find_neighbor_pairs(groups: GroupStatistics) -> tuple[Indices, Indices]:
    """Return the two sides of each pair of one of `groups` and a near, larger one."""
    vectors = groups.divide_by_size(groups.folded_vectors)
    similarities = compute_similarities(vectors, vectors)
    size_rank = np.argsort(np.argsort(groups.sizes, kind="stable"))
    similarities[size_rank[:, None] >= size_rank] = 0
    neighbors = np.argsort(-similarities, axis=1, kind="stable")[:, :_NEIGHBOR_COUNT]
    left, right = np.repeat(np.arange(len(neighbors)), neighbors.shape[1]), neighbors.ravel()
    is_candidate = similarities[left, right] > 0
    return left[is_candidate], right[is_candidate]


def _merge_neighbors(groups: GroupStatistics, classifier: MergeClassifier) -> Indices:
    """Return each group's union with its best larger neighbor, unless that one is merged too."""
    target_of = np.arange(len(groups.sizes))
    left, right = find_neighbor_pairs(groups)
    if not len(left):
        return target_of
    log_odds = classifier.compute_log_odds(compute_merge_features(groups, left, right))
    is_final = np.zeros(len(target_of), bool)
    for pair in np.argsort(log_odds, kind="stable")[: (log_odds < 0).sum()]:
        smaller, larger = left[pair], right[pair]
        if not is_final[smaller] and target_of[larger] == larger:
            target_of[smaller], is_final[larger] = larger, True
        is_final[smaller] = True
    return np.unique(target_of, return_inverse=True)[1]
