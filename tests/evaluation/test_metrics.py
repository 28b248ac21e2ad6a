import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from evaluation.metrics import Agreement, compute_agreement


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 3)), min_size=2, max_size=30))
def test_without_variants_the_ari_is_scikit_learns(pairs):
    templates, clusters = zip(*pairs, strict=True)
    expected = adjusted_rand_score(templates, clusters)
    assert compute_agreement(templates, clusters).ari == pytest.approx(expected)


@pytest.mark.parametrize("clusters", ["111111222", "111333222"])
def test_variants_of_one_family_may_be_joined_or_not(clusters):
    templates = ["list/tag"] * 3 + ["list/search"] * 3 + ["post"] * 3
    assert compute_agreement(templates, clusters) == Agreement(1, 1, 1)
