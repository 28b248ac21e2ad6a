"""Fingerprint a page's data, apart from what a server can generate without any.

A calendar's page has new dates, and a filter's page repeats its own URL. Neither is data.
"""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import Any
from urllib.parse import unquote_plus

from lxml import etree

from clustering.runtime.urls import split_url

# A longer text is hashed without normalization, which is far cheaper.
_MAX_NORMALIZED_LENGTH = 160
# Days, weeks and most counters are no larger.
_MAX_SMALL_NUMBER = 60
_YEARS = range(1900, 2100)
# A pager shows the page numbers within this distance of its own.
_PAGER_RADIUS = 10
# With this many parameters a page is a view of other pages, and its numbers only count them.
_MIN_FILTER_PARAMETERS = 3
# Trades a worker's memory against normalizing a site's repeated texts again.
_MAX_CACHED_TEXTS = 200_000

_GENERIC_NUMBERS = frozenset(map(str, (*range(_MAX_SMALL_NUMBER + 1), *_YEARS)))
_WORD_OR_NUMBER = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+")
_INTEGER = re.compile(r"\d{1,18}")
_WORD_WITH_DIGIT = re.compile(r"\b[^\W\d]*+\d[\w-]*+")
_REQUEST_STATISTIC = re.compile(
    r"generated|rendered|served|executed|loaded|took |queries|\d ?(?:ms|secs?|seconds)\b"
    r"|request|session|trace|visitor|online|server time"
)
_LIST_SEPARATOR = re.compile(r", (?!\d)| [|+>/»·] ")
_DATE_OR_TIME = re.compile(
    r"\d{1,4}(?:[-/.年]\d\d?[-/.月]\d{1,4}|[-/年]\d\d?\b|/\d{4}|(?::\d\d)+|年)"
)
_CALENDAR_WORDS = """
january february march april may june july august september october november december
jan feb mar apr jun jul aug sep sept oct nov dec mon tue wed thu fri sat sun
monday tuesday wednesday thursday friday saturday sunday
januar februar märz mai juni juli oktober dezember
montag dienstag mittwoch donnerstag freitag samstag sonntag
janvier février mars avril juin juillet août septembre octobre novembre décembre
lundi mardi mercredi jeudi vendredi samedi dimanche
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
lunes martes miércoles jueves viernes sábado domingo week woche kw semaine semana
"""
_COUNT_WORDS = """
results found showing matches hits products items ergebnisse treffer résultats resultados
"""
# A number in a line with one of these words is a date or a count.
_DATE_AND_COUNT_WORDS = frozenset((_CALENDAR_WORDS + _COUNT_WORDS).split())


@dataclass(frozen=True, slots=True)
class ContentFingerprint:
    data_hashes: list[int]  # of each line of data that this worker had not seen
    digest: int  # equal for two pages with the same texts
    # For a page with no such line: the hashes of its words, and of its sequence of numbers.
    wording_hash: int = 0
    numbers_hash: int = 0


def extract_texts(root: Any) -> list[str]:
    """Return the texts and image URLs of the page `root`, emptying its scripts and its footer."""
    for element in root.iter("script", "style", etree.Comment):
        element.text = None
    for footer in deque(root.iter("footer"), maxlen=1):
        for element in footer.iter():
            element.text = element.tail = None
    # XPath's `text()` is faster, but quadratic in a run of texts with only comments between them.
    image_urls = [image.get("src", "")[:500].partition("?")[0] for image in root.iter("img")]
    return [*root.itertext(), *image_urls]


class ContentFingerprinter:
    """Normalizes each distinct text once, however many pages repeat it."""

    def __init__(self) -> None:
        self._text_hashes: dict[str, int] = {}
        self._seen_lines: set[str] = set()

    def compute_fingerprint(self, url: str, texts: Sequence[str]) -> ContentFingerprint:
        """Return the fingerprint of the page at `url`, given its `texts` in document order."""
        text_hashes, distinct_texts = self._text_hashes, set(texts)
        if len(text_hashes) > _MAX_CACHED_TEXTS:
            text_hashes.clear()
            self._seen_lines.clear()
        short_texts, data_hashes = [], []
        for text in distinct_texts.difference(text_hashes):
            if text.isspace():
                text_hashes[text] = 0
            elif len(text) > _MAX_NORMALIZED_LENGTH:
                text_hashes[text] = _hash_content(text)
                data_hashes.append(text_hashes[text])
            else:
                short_texts.append(_remove_request_statistics(text))
                text_hashes[text] = _hash_content(short_texts[-1])
        new_lines = _select_data_lines(short_texts, url) - self._seen_lines
        self._seen_lines |= new_lines
        data_hashes += map(_hash_content, new_lines)
        digest = sum(map(text_hashes.__getitem__, distinct_texts))
        if data_hashes:
            return ContentFingerprint(data_hashes, digest)
        return ContentFingerprint([], digest, *_hash_wording_and_numbers(texts, url))


def _hash_content(text: str) -> int:
    return int.from_bytes(blake2b(text.encode("utf-8", "replace"), digest_size=8).digest())


def _remove_request_statistics(text: str) -> str:
    text = text.lower()
    is_statistic = _INTEGER.search(text) and _REQUEST_STATISTIC.search(text)
    return _WORD_WITH_DIGIT.sub("", text) if is_statistic else text


def _is_filter_url(url: str) -> bool:
    return split_url(url)[2].count("&") + 1 >= _MIN_FILTER_PARAMETERS


def _split_lines(texts: Iterable[str], is_filtered: bool) -> list[list[str]]:
    """Return the words of each line of `texts`, without dates and counts."""
    # A month's name stands in for a date, so that the other numbers of its line are dropped too.
    text = _LIST_SEPARATOR.sub("\0", _DATE_OR_TIME.sub(" may ", "\0".join(texts)))
    return [
        [word for word in words if word not in _DATE_AND_COUNT_WORDS and not word[0].isdigit()]
        if is_filtered or not _DATE_AND_COUNT_WORDS.isdisjoint(words)
        else words
        for words in map(_WORD_OR_NUMBER.findall, text.split("\0"))
    ]


def _find_url_words(url: str) -> list[str]:
    return _WORD_OR_NUMBER.findall(unquote_plus(" ".join(split_url(url)[1:])).lower())


def _select_data_lines(texts: Sequence[str], url: str) -> set[str]:
    """Return the lines of `texts` without small numbers, and without what `url` implies."""
    if not texts:
        return set()
    url_words = _find_url_words(url)
    ignored_words = {*_GENERIC_NUMBERS, *url_words}
    for number in map(int, _INTEGER.findall(" ".join(url_words))[-8:]):
        ignored_words.update(map(str, range(number - _PAGER_RADIUS, number + _PAGER_RADIUS + 1)))
    return {
        " ".join([word for word in words if word not in ignored_words])
        for words in _split_lines(texts, _is_filter_url(url))
    }


@lru_cache(maxsize=8192)
def _split_words_and_numbers(text: str, is_filtered: bool) -> tuple[set[str], list[int]]:
    lines = _split_lines([_remove_request_statistics(text)], is_filtered)
    words = [word for line in lines for word in line]
    numbers = list(map(int, _INTEGER.findall(" ".join(words))))
    return {word for word in words if not word[0].isdigit()}, numbers


def _hash_wording_and_numbers(texts: Sequence[str], url: str) -> tuple[int, int]:
    """Hash a page's words and its numbers separately. Measurements vary only the latter.

    Numbers that count up or down are omitted: they are a calendar's days or a pager's pages.
    """
    url_words = set(_find_url_words(url))
    is_filtered = _is_filter_url(url)
    parts = [_split_words_and_numbers(text, is_filtered) for text in texts if not text.isspace()]
    wording = sorted(set[str]().union(*[words for words, _ in parts]) - url_words)
    url_numbers = set(map(int, _INTEGER.findall(" ".join(url_words))))
    numbers = [number for _, text_numbers in parts for number in text_numbers]
    padded = [-2, *numbers, -2]
    measurements = [
        number
        for previous, number, following in zip(padded, numbers, padded[2:], strict=False)
        if 1 not in (abs(number - previous), abs(number - following))
        and number not in _YEARS
        and url_numbers.isdisjoint((number - 1, number, number + 1))
    ]
    return _hash_content(" ".join(wording)), _hash_content(str(sorted(measurements)))
