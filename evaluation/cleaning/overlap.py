"""How well a cleaned text matches the expected one, as bags of words."""

import re
from collections import Counter
from collections.abc import Iterable
from statistics import mean
from typing import NamedTuple

# Chinese and Japanese have no spaces, so there a character counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")


class Overlap(NamedTuple):
    precision: float
    recall: float
    f1: float


def split_words(text: str) -> list[str]:
    """Return the lowercase words of `text`."""
    return _WORD.findall(text.lower())


def compute_overlap(text: str, expected_text: str) -> Overlap:
    """Return the precision, recall and F1 of the words of `text` against `expected_text`."""
    actual, expected = Counter(split_words(text)), Counter(split_words(expected_text))
    matched_count, sizes = (actual & expected).total(), (actual.total(), expected.total())
    return Overlap(*(matched_count / (size or 1) for size in (*sizes, sum(sizes) / 2)))


def compute_mean_overlap(pages: Iterable[Overlap]) -> Overlap:
    return Overlap(*map(mean, zip(*pages, strict=True)))
