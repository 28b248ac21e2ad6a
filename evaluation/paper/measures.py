"""Entropy, WScore and SelectedSet. A cluster is good if it has one class and epsilon pages.

A level is the clusters at one height. Merges of equal height happen at once, so the score does not
depend on the order of ties.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import log

from evaluation.paper.linkage import Dendrogram


@dataclass(frozen=True, slots=True)
class Level:
    cluster_count: int
    wscore: float  # the fraction of pages that are in good clusters
    entropy: float  # in nats


@dataclass(frozen=True)
class Scores:
    wscore: float  # of SelectedSet: the good clusters, of any level, with no good ancestor
    selected_count: int  # the clusters in SelectedSet
    levels: tuple[Level, ...]  # the lowest first

    @property
    def best_level(self) -> Level:
        """The level with the highest WScore; of several, the lowest, which has least entropy."""
        return max(self.levels, key=lambda level: level.wscore)


class _Cluster:
    """The class counts of a cluster. A merge costs as much as the side with fewer classes."""

    def __init__(self) -> None:
        self.size = 0
        self._classes: Counter[str] = Counter()
        self._count_logs = 0.0

    def add(self, name: str, page_count: int) -> None:
        before = self._classes[name]
        self._classes[name] += page_count
        self._count_logs += _compute_n_log_n(before + page_count) - _compute_n_log_n(before)
        self.size += page_count

    def merge(self, other: "_Cluster") -> "_Cluster":
        """Return the union with `other`, which reuses one of the two objects."""
        smaller, larger = sorted((self, other), key=lambda cluster: len(cluster._classes))
        for name, page_count in smaller._classes.items():
            larger.add(name, page_count)
        return larger

    @property
    def total_entropy(self) -> float:
        """The cluster's entropy times its size."""
        return _compute_n_log_n(self.size) - self._count_logs if len(self._classes) > 1 else 0.0

    def count_good_pages(self, epsilon: int) -> int:
        return self.size if len(self._classes) == 1 and self.size >= epsilon else 0


def score_level(
    classes: Sequence[str], cluster_of: Sequence[Hashable | None], epsilon: int
) -> Level:
    """Return the scores of the clustering `cluster_of`. None means an unclustered page."""
    clusters = list(_build_clusters(classes, cluster_of).values())
    good_count = sum(cluster.count_good_pages(epsilon) for cluster in clusters)
    total_entropy = sum(cluster.total_entropy for cluster in clusters)
    return Level(len(clusters), good_count / len(classes), total_entropy / len(classes))


def score_hierarchy(classes: Sequence[str], tree: Dendrogram, epsilon: int) -> Scores:
    """Return the scores of every level of `tree`, and of its SelectedSet."""
    page_count = len(classes)
    active = _build_clusters(classes, tree.leaf_of.tolist())
    leaf_count = len(active)
    good_count = sum(cluster.count_good_pages(epsilon) for cluster in active.values())
    total_entropy = sum(cluster.total_entropy for cluster in active.values())
    # For each cluster, the sizes of the maximal good clusters of earlier levels that it holds.
    selected: dict[Hashable, list[int]] = {leaf: [] for leaf in active}
    new_nodes = set(active)
    levels: list[Level] = []

    def close_level() -> None:
        levels.append(
            Level(len(active), good_count / page_count, max(total_entropy, 0.0) / page_count)
        )
        for node in new_nodes:
            if size := active[node].count_good_pages(epsilon):
                selected[node] = [size]
        new_nodes.clear()

    height = 0.0
    merges = zip(tree.children.tolist(), tree.heights.tolist(), strict=True)
    for node, (children, merge_height) in enumerate(merges, leaf_count):
        if merge_height > height:
            close_level()
            height = merge_height
        left, right = (active.pop(child) for child in children)
        good_count -= left.count_good_pages(epsilon) + right.count_good_pages(epsilon)
        total_entropy -= left.total_entropy + right.total_entropy
        active[node] = merged = left.merge(right)
        good_count += merged.count_good_pages(epsilon)
        total_entropy += merged.total_entropy
        shorter, selected[node] = sorted((selected.pop(child) for child in children), key=len)
        selected[node] += shorter
        new_nodes.difference_update(children)
        new_nodes.add(node)
    close_level()
    [sizes] = selected.values()
    return Scores(sum(sizes) / page_count, len(sizes), tuple(levels))


def _build_clusters(
    classes: Sequence[str], cluster_of: Sequence[Hashable | None]
) -> dict[Hashable, _Cluster]:
    clusters: dict[Hashable, _Cluster] = {}
    for (key, name), page_count in Counter(zip(cluster_of, classes, strict=True)).items():
        if key is not None:
            clusters.setdefault(key, _Cluster()).add(name, page_count)
    return clusters


def _compute_n_log_n(count: int) -> float:
    return count * log(count) if count else 0.0
