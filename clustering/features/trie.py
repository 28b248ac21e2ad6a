"""Name each step by its tag and one class, and merge the paths of all pages into one trie."""

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat

import numpy as np

from clustering.arrays import (
    Hashes,
    Indices,
    Mask,
    build_sparse_matrix,
    count_rows_by_column,
    group_by_depth,
    hash_pairs,
    hash_strings,
)
from clustering.features.path_table import PathTable

# A feature on fewer pages than this describes a page rather than a template.
MIN_PAGE_COUNT = 3
_MAX_PATH_LENGTH = 40
_MAX_CSS_STEP_COUNT = 4

# The classes of these tags encode a state (odd, active, logged in), or are read as markers.
_CLASSLESS_TAGS = frozenset(("html", "body", "tr", "th", "li", "option"))
_METADATA_TAGS = frozenset(("title", "meta"))
_SECTIONING_TAGS = frozenset(("section", "article", "main", "aside", "header", "footer", "nav"))
_CODE_TAGS = frozenset(("pre", "code"))  # spans in these are syntax highlighting
_INLINE_TAGS = frozenset(
    """abbr acronym b bdi big cite code del dfn em font i ins kbd mark nobr q s samp small span
    strike strong sub sup tbody tt u var wbr""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Trie:
    """A node is a rooted path of named steps. The root is its own parent."""

    node_of: Indices  # for each entry of the path table
    # For each node:
    key: Hashes  # ascending; independent of the site
    parent: Indices
    name: Indices  # an index into `names`
    names: list[str]  # CSS steps, such as div.price

    @cached_property
    def levels(self) -> list[Indices]:
        """The nodes at each depth below the root."""
        return group_by_depth(self.parent)

    @property
    def has_class(self) -> Mask:
        return np.array(["." in name for name in self.names])[self.name]

    @property
    def is_paragraph(self) -> Mask:
        """Which nodes are a `p` with no class."""
        return np.array([name == "p" for name in self.names])[self.name]

    def has_tag(self, tags: Set[str]) -> Mask:
        """Return which nodes end in one of `tags`."""
        return np.array([name.partition(".")[0] in tags for name in self.names])[self.name]

    def get_step(self, node: int) -> str:
        """Return the last step of `node`."""
        step: str = self.names[self.name[node]]
        return step

    def get_ancestors_or_self(self, node: int) -> list[int]:
        """Return `node` and its ancestors, nearest first, up to `_MAX_PATH_LENGTH`."""
        nodes = [node]
        while (parent := int(self.parent[nodes[-1]])) != nodes[-1]:
            if len(nodes) == _MAX_PATH_LENGTH:
                break
            nodes.append(parent)
        return nodes

    def get_steps(self, node: int) -> list[str]:
        """Return the steps from the root to `node`."""
        return list(map(self.get_step, reversed(self.get_ancestors_or_self(node))))

    def format_css(self, node: int) -> str:
        """Return a CSS selector for `node` that starts at the nearest step with a class."""
        steps = self.get_steps(node)[-_MAX_CSS_STEP_COUNT:]
        start = max((index for index, step in enumerate(steps) if "." in step), default=0)
        return " ".join(steps[start:])


def count_class_pages(table: PathTable) -> dict[str, int]:
    """Return the number of pages in `table` with each class name that can name a step."""
    class_index: dict[str, int] = defaultdict(count().__next__)
    steps: list[int] = []
    classes: list[int] = []
    for step, text in enumerate(table.steps):
        tag, *class_names = text.split()
        if tag not in _METADATA_TAGS:
            steps += [step] * len(class_names)
            classes += map(class_index.__getitem__, class_names)
    step_count = len(table.steps)
    step_classes = build_sparse_matrix(
        np.array(steps), np.array(classes), (step_count, len(class_index))
    )
    page_steps = build_sparse_matrix(table.page, table.step, (table.page_count, step_count))
    page_counts = count_rows_by_column(page_steps @ step_classes).tolist()
    min_page_count = min(MIN_PAGE_COUNT, table.page_count)
    return {
        name: page_count
        for name, page_count in zip(class_index, page_counts, strict=True)
        if page_count >= min_page_count
    }


def build_trie(table: PathTable, class_page_counts: Mapping[str, int]) -> Trie:
    """Return the trie of the paths in `table`, with steps named by `class_page_counts`."""
    name_index: dict[str, int] = defaultdict(count().__next__)
    unnamed = name_index[""]
    step_names = [name_index[_name_step(step, class_page_counts)] for step in table.steps]
    name = np.array(step_names, np.int32)[table.step]
    is_in_code, is_span = table.has_tag(_CODE_TAGS), table.has_tag({"span"})
    entry_keys = hash_strings(name_index)[name]
    for level in group_by_depth(table.parent):
        parents = table.parent[level]
        is_in_code[level] |= is_in_code[parents]
        name[level[is_in_code[level] & is_span[level]]] = unnamed
        parent_keys = entry_keys[parents]
        entry_keys[level] = np.where(
            name[level] == unnamed, parent_keys, hash_pairs(parent_keys, entry_keys[level])
        )
    key = np.sort(entry_keys)
    key = key[np.r_[True, key[1:] != key[:-1]]]
    node_of = np.searchsorted(key, entry_keys).astype(np.int32)
    entry_of = np.zeros(len(key), np.intp)
    named_entries = np.flatnonzero(name != unnamed)
    entry_of[node_of[named_entries]] = named_entries
    return Trie(node_of, key, node_of[table.parent[entry_of]], name[entry_of], list(name_index))


def _name_step(step: str, class_page_counts: Mapping[str, int]) -> str:
    """Return the tag of `step` with its most frequent class, or "" to merge it into its parent."""
    tag, *classes = step.split()
    if tag in _METADATA_TAGS or tag == "br":
        return ""
    if classes and tag not in _CLASSLESS_TAGS:
        page_counts = map(class_page_counts.get, classes, repeat(0))
        page_count, class_name = max(zip(page_counts, classes, strict=True))
        if page_count:
            return f"{'div' if tag in _SECTIONING_TAGS else tag}.{class_name}"
    return "" if tag in _INLINE_TAGS else tag
