"""Recognize groups of pages that have no content: redirects, login forms, errors and shells."""

import numpy as np

from clustering.arrays import Floats, Indices
from clustering.features.markers import CHANNELS
from clustering.features.page_signals import Signal
from clustering.results import Kind
from clustering.templates.descriptions.lexicon import LOGIN_WORDS
from clustering.templates.site_index import SiteIndex

_MAJORITY_FRACTION = 0.8  # of a group's pages must have a signal
# In characters. A page above these limits has content, whatever its signals.
_MAX_STUB_DATA_LENGTH = 600
_MAX_SHELL_TEXT_LENGTH = 200
_MAX_SINGLE_SHELL_TEXT_LENGTH = 20
_MEDIA_TAGS = frozenset(("img", "video", "audio", "object", "embed"))


class KindClassifier:
    """Determines the kind of any group of one site's pages."""

    def __init__(self, site: SiteIndex) -> None:
        matrices = site.matrices
        markers = matrices.paths.markers
        self._row_of = site.row_of
        self._signals = matrices.signals
        self._text_checksums = matrices.text_checksums
        self._text_lengths = matrices.text_lengths.sum(axis=1)
        self._data_lengths = matrices.data_lengths.sum(axis=1)
        is_title = markers.channel == CHANNELS.index("title")
        # Sums of distinct square roots rarely collide, so they identify a set of title words.
        self._title_checksums = markers.presence @ (
            is_title * np.sqrt(np.arange(len(is_title)) + 2)
        )
        is_login_word = [name.partition(" ")[2].lower() in LOGIN_WORDS for name in markers.names]
        self._has_login_word = markers.presence @ np.array(is_login_word, np.float32) > 0
        is_media = matrices.paths.trie.has_tag(_MEDIA_TAGS)
        self._has_media = matrices.paths.presence @ is_media.astype(np.float32) > 0
        self._password_page_count = int(np.count_nonzero(matrices.signals & Signal.PASSWORD))

    def classify_group(self, group: Indices) -> Kind:
        """Return the kind of the pages in `group`."""
        rows = np.unique(self._row_of[group])
        if np.median(self._data_lengths[rows]) > _MAX_STUB_DATA_LENGTH:
            has_one_title = len(rows) > 1 and _is_mostly_constant(self._title_checksums[rows])
            is_error = has_one_title and self._has_signal(rows, Signal.NOT_FOUND)
            return "not-found" if is_error else "content"
        if self._has_signal(rows, Signal.REDIRECT):
            return "redirect"
        if self._has_signal(rows, Signal.NOT_FOUND):
            return "not-found"
        if self._has_signal(rows, Signal.PASSWORD) and self._is_login(rows):
            return "login"
        return "shell" if self._is_shell(rows) else "content"

    def _has_signal(self, rows: Indices, signal: Signal) -> bool:
        return bool(
            np.count_nonzero(self._signals[rows] & signal) >= _MAJORITY_FRACTION * len(rows)
        )

    def _is_login(self, rows: Indices) -> bool:
        """Return whether the password form of `rows` is their purpose rather than boilerplate."""
        other_count = len(self._signals) - len(rows)
        is_exclusive = bool(other_count) and self._password_page_count - len(rows) < other_count / 2
        has_login_word = bool(self._has_login_word[rows].mean() >= _MAJORITY_FRACTION)
        if not other_count and len(rows) > 1 and _is_mostly_constant(self._text_checksums[rows]):
            return True
        return _is_mostly_constant(self._title_checksums[rows]) and (has_login_word or is_exclusive)

    def _is_shell(self, rows: Indices) -> bool:
        has_media = self._has_media[rows]
        if not self._text_lengths[rows].any() and not has_media.any():
            return True
        has_one_title = _is_mostly_constant(self._title_checksums[rows])
        if has_media.mean() >= _MAJORITY_FRACTION and not has_one_title:
            return False
        max_length = _MAX_SHELL_TEXT_LENGTH if len(rows) > 1 else _MAX_SINGLE_SHELL_TEXT_LENGTH
        return (
            self._has_signal(rows, Signal.SCRIPT)
            and bool(np.median(self._text_lengths[rows]) <= max_length)
            and _is_mostly_constant(self._text_checksums[rows])
        )


def _is_mostly_constant(values: Floats | Indices) -> bool:
    return bool(np.unique(values, return_counts=True)[1].max() >= _MAJORITY_FRACTION * len(values))
