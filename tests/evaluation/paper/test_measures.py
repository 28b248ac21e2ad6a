from collections import Counter
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.paper.linkage import Dendrogram
from evaluation.paper.measures import score_hierarchy, score_level


def build_tree(leaf_of, *merges):
    children = np.array([merge[:2] for merge in merges], int).reshape(-1, 2)
    return Dendrogram(np.array(leaf_of), children, np.array([merge[2] for merge in merges]))


def test_a_level_matches_a_case_computed_by_formula():
    # Clusters aaa, aabb, bb and abc. Only the first is good: bb has fewer than three pages.
    level = score_level("aaa" + "aabb" + "bb" + "abc", "111" + "2222" + "33" + "444", epsilon=3)
    assert level.cluster_count == 4
    assert level.wscore == 3 / 12
    assert level.entropy == pytest.approx((4 * log(2) + 3 * log(3)) / 12)


def test_pages_in_no_cluster_are_not_a_cluster():
    level = score_level("aaabbb", [None, None, None, 1, 1, 1], epsilon=3)
    assert (level.cluster_count, level.wscore, level.entropy) == (1, 0.5, 0)


def test_selected_set_takes_its_clusters_from_different_levels():
    # The three a's are complete at 0.2 and mixed with c at 0.3; the b's are complete only at 0.5.
    merges = [(0, 1, 0.1), (7, 2, 0.2), (8, 3, 0.3), (4, 5, 0.4), (10, 6, 0.5), (9, 11, 0.6)]
    scores = score_hierarchy("aaacbbb", build_tree(range(7), *merges), epsilon=3)
    assert [level.cluster_count for level in scores.levels] == [7, 6, 5, 4, 3, 2, 1]
    assert [level.wscore * 7 for level in scores.levels] == pytest.approx([0, 0, 3, 0, 0, 3, 0])
    mixed_entropy = -(3 * log(3 / 4) + log(1 / 4)) / 7
    root_entropy = -(6 * log(3 / 7) + log(1 / 7)) / 7
    assert [level.entropy for level in scores.levels] == pytest.approx(
        [0, 0, 0, mixed_entropy, mixed_entropy, mixed_entropy, root_entropy]
    )
    assert (scores.wscore, scores.selected_count) == (6 / 7, 2)
    assert scores.best_level == scores.levels[2]


def test_a_good_cluster_inside_another_counts_once():
    scores = score_hierarchy(
        "aaaaaab", build_tree([0, 0, 0, 1, 1, 1, 2], (0, 1, 0.1), (3, 2, 0.2)), 3
    )
    assert (scores.wscore, scores.selected_count) == (6 / 7, 1)


def test_pages_with_one_vector_are_never_separated():
    scores = score_hierarchy("aaabbb", build_tree([0] * 6), epsilon=3)
    assert (scores.wscore, scores.best_level.wscore) == (0, 0)
    assert scores.best_level.entropy == pytest.approx(log(2))


def test_merges_of_equal_height_are_one_level():
    scores = score_hierarchy("aaab", build_tree(range(4), (0, 1, 0.1), (4, 2, 0.5), (5, 3, 0.5)), 3)
    assert [level.cluster_count for level in scores.levels] == [4, 3, 1]
    assert scores.wscore == 0


@st.composite
def labeled_trees(draw):
    leaves = draw(st.integers(1, 9))
    leaf_of = [*range(leaves), *draw(st.lists(st.integers(0, leaves - 1), max_size=8))]
    classes = [draw(st.sampled_from("aaabc")) for _ in leaf_of]
    active, merges, height = list(range(leaves)), [], 0
    while len(active) > 1:
        pair = [active.pop(draw(st.integers(0, len(active) - 1))) for _ in range(2)]
        height += draw(st.integers(0, 2))
        active.append(leaves + len(merges))
        merges.append((*pair, height))
    return classes, leaf_of, merges


@given(labeled_trees(), st.integers(1, 4))
def test_scores_are_those_of_the_papers_definitions(case, epsilon):
    classes, leaf_of, merges = case
    pages = len(classes)

    def get_level(height):
        nodes = {n: frozenset(p for p in range(pages) if leaf_of[p] == n) for n in set(leaf_of)}
        for node, (left, right, at) in enumerate(merges, len(nodes)):
            if at <= height:
                nodes[node] = nodes.pop(left) | nodes.pop(right)
        return set(nodes.values())

    def compute_entropy(cluster):
        fractions = [n / len(cluster) for n in Counter(classes[page] for page in cluster).values()]
        return -sum(fraction * log(fraction) for fraction in fractions)

    levels = [get_level(height) for height in sorted({0, *(merge[2] for merge in merges)})]
    good = {c for level in levels for c in level if compute_entropy(c) == 0 and len(c) >= epsilon}
    selected = [cluster for cluster in good if not any(cluster < other for other in good)]

    scores = score_hierarchy(classes, build_tree(leaf_of, *merges), epsilon)
    assert (scores.wscore, scores.selected_count) == (
        sum(map(len, selected)) / pages,
        len(selected),
    )
    for actual, level in zip(scores.levels, levels, strict=True):
        assert actual.cluster_count == len(level)
        assert actual.wscore == sum(map(len, level & good)) / pages
        assert actual.entropy == pytest.approx(
            sum(len(c) * compute_entropy(c) for c in level) / pages
        )
