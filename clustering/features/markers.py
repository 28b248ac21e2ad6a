"""Markers: words of a page's URL, title, `meta` elements and `body` classes.

Many sites vary them by template. The reliability of each channel is measured on the site itself.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, count

import numpy as np
from scipy import sparse

from clustering.arrays import Indices, binarize, build_sparse_matrix
from clustering.features.page_signals import LANGUAGE_PREFIX, WORD
from clustering.features.path_table import PathTable
from clustering.url_patterns import split_path_and_query

CHANNELS = ("url", "title", "meta", "body")
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class Markers:
    presence: sparse.csr_array  # pages by markers
    names: list[str]  # "<channel> <word>", sorted
    channel: Indices  # for each marker, an index into CHANNELS
    languages: sparse.csr_array  # pages by declared languages, which are not markers


def read_markers(table: PathTable, urls: Sequence[str]) -> Markers:
    """Return the markers of the pages in `table`. `urls` is aligned with them, or empty."""
    column_of: dict[str, int] = defaultdict(count().__next__)
    rows: list[int] = []
    columns: list[int] = []

    def add_words(row: int, channel: str, words: Iterable[str]) -> None:
        columns.extend([column_of[f"{channel} {word}"] for word in words])
        rows.extend([row] * (len(columns) - len(rows)))

    # The matrix has a row for each distinct step, followed by a row for each URL.
    for step, text in enumerate(table.steps):
        tag, _, words = text.partition(" ")
        if words and tag in CHANNELS[1:]:
            # A number in a class of `body` is an id, or a variant of one template.
            add_words(step, tag, (_NUMBER.sub("0", words) if tag == "body" else words).split())
    step_count, page_count = len(table.steps), table.page_count
    for page, url in enumerate(urls):
        add_words(step_count + page, "url", _extract_url_words(url))
    names = sorted(column_of)
    sorted_column = np.argsort(np.array([column_of[name] for name in names], np.intp))
    matrix = build_sparse_matrix(
        np.array(rows), sorted_column[columns], (step_count + page_count, len(names))
    )
    entries = np.flatnonzero(np.diff(matrix.indptr)[table.step])
    has_step = build_sparse_matrix(
        table.page[entries], table.step[entries], (page_count, step_count)
    )
    presence = binarize(has_step @ matrix[:step_count] + matrix[step_count:])
    is_language = np.array([name.startswith(f"meta {LANGUAGE_PREFIX}") for name in names], bool)
    names = list(compress(names, ~is_language))
    channel = np.array([CHANNELS.index(name.partition(" ")[0]) for name in names], np.intp)
    return Markers(presence[:, ~is_language], names, channel, presence[:, is_language])


def _extract_url_words(url: str) -> list[str]:
    """Return the depth, directories and query keys of `url`, and its last segment's words.

    >>> _extract_url_words("https://a.example/blog/2024/post-7?page=2")
    ['depth=3', '0/blog', '1/0', '?page', 'post', 'page', '=post-0']
    """
    # Mirroring tools write a query into the file name, with the question mark escaped.
    segments, query = split_path_and_query(url.replace("%3F", "?"))
    segments = [segment for segment in segments if segment]
    if segments and segments[-1].startswith("index.htm"):
        segments.pop()
    last = segments[-1] if segments else ""
    return [
        f"depth={len(segments)}",
        *(f"{depth}/{_NUMBER.sub('0', segment)}" for depth, segment in enumerate(segments[:-1])),
        *(f"?{pair.partition('=')[0]}" for pair in query.split("&") if pair),
        *WORD.findall(f"{last} {query}"),
        *([f"={_NUMBER.sub('0', last)}"] if _NUMBER.search(last) else []),
    ]
