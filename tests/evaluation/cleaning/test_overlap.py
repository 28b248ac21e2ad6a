from hypothesis import given
from hypothesis import strategies as st

from evaluation.cleaning.overlap import compute_overlap


def test_overlap_counts_repeated_words_and_ignores_case():
    assert compute_overlap("The cat the END", "the cat") == (0.5, 1, 2 / 3)


def test_a_chinese_character_counts_as_a_word():
    assert compute_overlap("大雨", "大雨警報").recall == 0.5


@given(st.text("ab "), st.text("ab "))
def test_swapping_the_texts_swaps_precision_and_recall(one, other):
    assert compute_overlap(one, other).precision == compute_overlap(other, one).recall
