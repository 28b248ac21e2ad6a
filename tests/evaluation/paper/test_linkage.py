import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.sparse import csr_array

from clustering.errors import PagekinError
from evaluation.paper.linkage import build_dendrogram
from evaluation.paper.measures import score_hierarchy
from evaluation.paper.representations import Metric

metrics = st.builds(
    Metric,
    st.sampled_from(["cosine", "euclidean"]),
    st.sampled_from(["average", "single", "complete"]),
)


def compute_merge_heights(tree):
    """For each two pages, the height at which they first share a cluster."""
    members = [np.flatnonzero(tree.leaf_of == leaf) for leaf in range(len(tree.heights) + 1)]
    heights = np.zeros((len(tree.leaf_of),) * 2)
    for (left, right), height in zip(tree.children, tree.heights, strict=True):
        heights[np.ix_(members[left], members[right])] = height
        members.append(np.concatenate([members[left], members[right]]))
    return np.maximum(heights, heights.T)[np.triu_indices(len(heights), 1)]


def generate_vectors(templates, pages):
    """Pages near their templates, which are of very different sizes and overlap a little."""
    rng = np.random.default_rng(1)
    classes = np.minimum(rng.geometric(0.15, pages), templates) - 1
    rows = rng.random((templates, 12))[classes] + 0.3 * rng.random((pages, 12))
    return csr_array(rows), classes.astype(str).tolist()


@given(st.integers(0, 1000), st.integers(2, 30), metrics)
def test_the_hierarchy_is_scipys_with_repeated_rows_too(seed, pages, metric):
    rng = np.random.default_rng(seed)
    rows = rng.random((pages, 5))[rng.integers(pages, size=pages)]
    expected = hierarchy.cophenet(hierarchy.linkage(rows, metric.linkage, metric.distance))
    assert compute_merge_heights(build_dendrogram(csr_array(rows), metric)) == pytest.approx(
        expected, abs=1e-7
    )


@pytest.mark.parametrize("max_exact_count", [10, 100])
def test_tied_distances_give_the_same_hierarchy_in_any_order(max_exact_count):
    rows = np.random.default_rng(0).integers(2, size=(60, 6))
    forwards = build_dendrogram(csr_array(rows), Metric(), max_exact_count)
    backwards = build_dendrogram(csr_array(rows[::-1]), Metric(), max_exact_count)
    assert forwards.leaf_of.tolist() == backwards.leaf_of[::-1].tolist()
    assert forwards.children.tolist() == backwards.children.tolist()


def test_pages_with_no_weighted_feature_are_alike_and_far_from_the_rest():
    tree = build_dendrogram(csr_array([[0, 0], [0, 0], [1, 2]]), Metric())
    assert compute_merge_heights(tree).tolist() == [0, 1, 1]


@given(metrics)
def test_one_page_is_a_hierarchy_of_one_level(metric):
    assert len(score_hierarchy(["a"], build_dendrogram(csr_array([[1.0]]), metric), 1).levels) == 1


def test_approximate_linkage_scores_as_exact_linkage_does():
    vectors, classes = generate_vectors(templates=30, pages=900)
    exact, approximate = (
        build_dendrogram(vectors, Metric()),
        build_dendrogram(vectors, Metric(), max_exact_count=250),
    )
    assert (exact.is_exact, approximate.is_exact) == (True, False)
    assert np.all(np.diff(approximate.heights) >= 0)
    expected, actual = (score_hierarchy(classes, tree, 3) for tree in (exact, approximate))
    assert actual.wscore == pytest.approx(expected.wscore, abs=0.005)
    assert actual.best_level.wscore == pytest.approx(expected.best_level.wscore, abs=0.005)


def test_other_metrics_refuse_more_pages_than_they_can_link_exactly():
    with pytest.raises(PagekinError, match="at most 10 distinct pages, not 20"):
        build_dendrogram(generate_vectors(3, 20)[0], Metric(linkage="single"), max_exact_count=10)
