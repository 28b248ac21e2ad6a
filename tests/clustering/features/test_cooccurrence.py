import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from clustering.features.cooccurrence import find_block_roots, find_cooccurring_paths

PAGES = np.arange(60)
ALL_PAGES = np.ones(60, bool)


def build_matrix(*columns):
    return sparse.csr_array(np.array(columns, np.float32).reshape(-1, 60).T)


def find_cooccurring(parent, columns, markers=()):
    presence = build_matrix(*columns)
    block = find_block_roots(presence, np.array(parent))
    return find_cooccurring_paths(presence, block, build_matrix(*markers)).tolist()


def test_blocks_on_the_same_pages_cooccur_and_a_banner_does_not():
    columns = [ALL_PAGES, PAGES < 20, PAGES < 20, PAGES % 3 == 0]
    assert find_cooccurring([0, 0, 0, 0], columns) == [False, True, True, False]


def test_a_block_does_not_cooccur_with_its_descendants():
    assert find_cooccurring([0, 0, 1, 1], [ALL_PAGES, *[PAGES < 20] * 3]) == [False] * 4


def test_a_marker_can_cooccur_with_a_block():
    assert find_cooccurring([0, 0], [ALL_PAGES, PAGES < 20], [PAGES < 20]) == [False, True]


def test_two_blocks_on_nearly_all_pages_do_not_cooccur_by_frequency_alone():
    assert find_cooccurring([0, 0, 0], [ALL_PAGES, PAGES >= 10, PAGES < 50]) == [False] * 3


@given(st.lists(st.lists(st.booleans(), min_size=60, max_size=60), min_size=1, max_size=6))
def test_the_order_of_the_blocks_changes_nothing(columns):
    parent = [0] * (len(columns) + 1)
    forwards = find_cooccurring(parent, [ALL_PAGES, *columns])[1:]
    assert find_cooccurring(parent, [ALL_PAGES, *columns[::-1]])[:0:-1] == forwards
