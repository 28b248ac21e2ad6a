"""The records of many pages, decoded into flat arrays."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from clustering.arrays import Indices, Mask
from clustering.features import split_record
from clustering.features.paths import HEADER, STEP_SEPARATOR


@dataclass(frozen=True)
class PathTable:
    """An entry is one path on one page. A page's root entry is its own parent."""

    signals: Indices  # for each page
    steps: list[str]  # distinct
    # For each entry:
    page: Indices
    parent: Indices
    step: Indices
    # For each text:
    text_entry: Indices
    text_hash: Indices
    text_length: Indices

    @property
    def page_count(self) -> int:
        return len(self.signals)

    def has_tag(self, tags: Set[str]) -> Mask:
        """Return which entries end in one of `tags`."""
        return np.array([tag in tags for tag in self._step_tags], bool)[self.step]

    @cached_property
    def _step_tags(self) -> list[str]:
        return [step.partition(" ")[0] for step in self.steps]


def read_path_table(records: Iterable[bytes]) -> PathTable:
    """Return the table of `records`, which come from `extract_features`."""
    step_index: dict[bytes, int] = defaultdict(count().__next__)
    separator = STEP_SEPARATOR.encode()
    headers = []
    steps: list[int] = []
    parents, text_paths, hashes, lengths = bytearray(), bytearray(), bytearray(), bytearray()
    for record in records:
        body = split_record(record)[0]
        path_count, text_count, _ = header = HEADER.unpack_from(body)
        headers.append(header)
        start = HEADER.size + 2 * path_count
        parents += body[HEADER.size : start]
        for column in text_paths, hashes, lengths:
            column += body[start : start + 2 * text_count]
            start += 2 * text_count
        steps += map(step_index.__getitem__, body[start:].split(separator))
    path_counts, text_counts, signals = np.array(headers, np.int32).reshape(-1, 3).T
    roots = np.cumsum(path_counts, dtype=np.int32) - path_counts
    return PathTable(
        signals=signals,
        steps=[step.decode() for step in step_index],
        page=np.repeat(np.arange(len(signals), dtype=np.int32), path_counts),
        parent=np.repeat(roots, path_counts) + np.frombuffer(parents, np.uint16),
        step=np.array(steps, np.int32),
        text_entry=np.repeat(roots, text_counts) + np.frombuffer(text_paths, np.uint16),
        text_hash=np.frombuffer(hashes, np.uint16),
        text_length=np.frombuffer(lengths, np.uint16),
    )
