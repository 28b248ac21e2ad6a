"""The paths and markers of a group's pages, and sentences that compare two groups."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log1p

from scipy import sparse

from clustering.arrays import Indices
from clustering.features.trie import Trie
from clustering.results import OptionalBlock
from clustering.templates.merge_features import MIN_PATH_FRACTION
from clustering.templates.site_index import SiteIndex

MIN_COMMON_FRACTION = 0.9  # of a group's pages have a path or marker that is common to them
_MIN_BLOCK_DIFFERENCE = 0.6  # between two groups, in the fraction of pages with a block
_MAX_OPTIONAL_BLOCK_COUNT = 8
_MAX_LISTED_NAME_COUNT = 3
_MARKER_SENTENCES = {
    "body": "Its `body` has the class {}, which the neighbour's lacks.",
    "title": "Its titles have the word {}, which the neighbour's lack.",
    "meta": "It states the `meta` {}, which the neighbour does not.",
}


@dataclass(frozen=True)
class GroupProfile:
    """Means over a group's pages. Values below `MIN_PATH_FRACTION` are omitted."""

    paths: dict[int, float]  # the fraction of pages with each node of the trie
    markers: dict[str, float]  # the fraction of pages with each marker
    data_lengths: dict[int, float]  # characters at each node


def compute_group_profiles(site: SiteIndex, groups: Sequence[Indices]) -> list[GroupProfile]:
    """Return the profile of each of `groups` in `site`."""
    markers = site.matrices.paths.markers
    path_rows, marker_rows, data_rows = (
        _convert_rows(site.compute_means(groups, matrix))
        for matrix in (site.matrices.paths.presence, markers.presence, site.matrices.data_lengths)
    )
    named_markers = (
        {markers.names[column]: fraction for column, fraction in row.items()} for row in marker_rows
    )
    return list(map(GroupProfile, path_rows, named_markers, data_rows))


def find_optional_blocks(trie: Trie, profile: GroupProfile) -> tuple[OptionalBlock, ...]:
    """Return the largest blocks that only some pages of `profile` have."""
    nodes = {node for node, fraction in profile.paths.items() if fraction < 1 - MIN_PATH_FRACTION}
    return tuple(
        OptionalBlock(selector, round(profile.paths[node], 3))
        for selector, node in _rank_blocks(trie, profile, nodes).items()
    )[:_MAX_OPTIONAL_BLOCK_COUNT]


def describe_differences(
    trie: Trie, profile: GroupProfile, neighbor: GroupProfile
) -> tuple[str, ...]:
    """Return one or more sentences on how the group of `profile` differs from `neighbor`."""
    sentences = []
    if blocks := find_exclusive_blocks(trie, profile, neighbor):
        sentences.append(f"It has {format_code_list(blocks)}, which the neighbour lacks.")
    if blocks := find_exclusive_blocks(trie, neighbor, profile):
        sentences.append(f"It lacks the neighbour's {format_code_list(blocks)}.")
    for channel, sentence in _MARKER_SENTENCES.items():
        words = [
            marker.partition(" ")[2]
            for marker, fraction in profile.markers.items()
            if marker.startswith(channel)
            and not marker.startswith("meta id=")
            and fraction - neighbor.markers.get(marker, 0) >= MIN_COMMON_FRACTION
        ]
        if words:
            sentences.append(sentence.format(format_code_list([max(words, key=len)])))
    return tuple(sentences) or (
        "They have the same blocks, but on different shares of their pages.",
    )


def find_exclusive_blocks(trie: Trie, profile: GroupProfile, other: GroupProfile) -> list[str]:
    """Return CSS for the blocks on most pages of `profile` and few of `other`, largest first."""
    nodes = {
        node
        for node, fraction in profile.paths.items()
        if round(fraction - other.paths.get(node, 0), 4) > _MIN_BLOCK_DIFFERENCE
    }
    return list(_rank_blocks(trie, profile, nodes))


def format_code_list(names: Sequence[str]) -> str:
    """Return the first few `names` as a phrase, each in backticks.

    >>> format_code_list(["a", "b", "c", "d"])
    '`a`, `b` and `c`'
    """
    *others, last = (f"`{name}`" for name in names[:_MAX_LISTED_NAME_COUNT])
    return f"{', '.join(others)} and {last}" if others else last


def _convert_rows(means: sparse.csr_array) -> list[dict[int, float]]:
    """Return each row of `means` as a dictionary by column, without its small values."""
    means.data[means.data < MIN_PATH_FRACTION] = 0
    means.eliminate_zeros()
    means.sort_indices()
    columns, values = means.indices.tolist(), means.data.tolist()
    return [
        dict(zip(columns[start:end], values[start:end], strict=True))
        for start, end in pairwise(means.indptr.tolist())
    ]


def _rank_blocks(trie: Trie, profile: GroupProfile, nodes: set[int]) -> dict[str, int]:
    """Return the subtree roots among `nodes` by CSS selector, largest subtree first."""
    root_of: dict[int, int] = {}
    sizes: Counter[int] = Counter()
    for start in sorted(nodes):
        node, visited = start, []
        while (
            node not in root_of and (parent := int(trie.parent[node])) in nodes and parent != node
        ):
            visited.append(node)
            node = parent
        root_of |= dict.fromkeys([*visited, node], root_of.get(node, node))
        weight = 1 + log1p(profile.data_lengths.get(start, 0))
        sizes[root_of[start]] += round(100 * profile.paths[start] * weight)
    blocks: dict[str, int] = {}
    for node, _ in sizes.most_common():
        blocks.setdefault(trie.format_css(node), node)
    return blocks
