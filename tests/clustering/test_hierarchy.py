import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster.hierarchy import linkage

from clustering.hierarchy import build_hierarchy


@given(st.integers(0, 10**6), st.lists(st.integers(1, 4), min_size=2, max_size=12))
def test_weighted_leaves_merge_as_repeated_rows_do_in_scipy(seed, repeats):
    rows = np.repeat(np.random.default_rng(seed).random((len(repeats), 6)), repeats, axis=0)
    hierarchy = build_hierarchy(sparse.csr_array(rows))
    expected = linkage(rows, "average", "cosine")[1 - len(repeats) :, 2]
    assert hierarchy.leaf_count == len(repeats)
    assert np.allclose(hierarchy.heights, expected, atol=1e-5)


def test_a_cap_on_leaves_keeps_a_rare_distant_row_apart():
    rows = np.zeros((401, 40))
    rows[:400, :20] = 1 + np.random.default_rng(0).random((400, 20))
    rows[400, 20:] = 1
    hierarchy = build_hierarchy(sparse.csr_array(rows), max_leaf_count=10)
    assert hierarchy.leaf_count <= 10
    assert (hierarchy.leaf_of == hierarchy.leaf_of[400]).sum() == 1
