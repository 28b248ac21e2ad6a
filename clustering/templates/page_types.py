"""Read the page types that a site's own markers name, such as `node-type-profile`."""

import re

import numpy as np
from scipy import sparse

from clustering.arrays import Indices, binarize, build_sparse_matrix, count_rows_by_column
from clustering.features.markers import Markers
from clustering.templates.descriptions.lexicon import LIST_WORDS, PAGE_TYPE_WORDS, normalize_word

# A class of `body`, a directory of the URL, or the OpenGraph type.
_NAMING_MARKER = re.compile(r"(?:body |url \d+/|meta og:type=)(.+)")
_WORD = re.compile(r"[a-z]+")
# Archives by tag, category or author usually share one template, so all lists are one type.
_COLUMNS = {word: column for column, word in enumerate(sorted(PAGE_TYPE_WORDS - LIST_WORDS), 1)}
_COLUMNS |= dict.fromkeys(LIST_WORDS, 0) | {"index": _COLUMNS["home"]}


def read_page_types(markers: Markers, pages: Indices) -> sparse.csr_array:
    """Return a matrix of `pages` by known page types, with 1 where one of `markers` names it."""
    presence = markers.presence[pages]
    cells = [
        (row, _COLUMNS[word])
        for row in np.flatnonzero(count_rows_by_column(presence)).tolist()
        if (match := _NAMING_MARKER.match(markers.names[row]))
        for word in map(normalize_word, _WORD.findall(match[1].lower()))
        if word in _COLUMNS
    ]
    rows, columns = np.array(cells, np.intp).reshape(-1, 2).T
    shape = (len(markers.names), max(_COLUMNS.values()) + 1)
    return binarize(presence @ build_sparse_matrix(rows, columns, shape))
