"""Propose names for a cluster from its structured data, URLs, titles and class names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from clustering.features.trie import Trie
from clustering.results import Kind, UrlPattern
from clustering.templates.descriptions.differences import GroupProfile
from clustering.templates.descriptions.lexicon import (
    ABBREVIATIONS,
    COMPONENT_TYPES,
    NAME_BY_SCHEMA_TYPE,
    PAGE_TYPE_WORDS,
    STOP_WORDS,
    normalize_word,
)
from clustering.templates.descriptions.page_summaries import ClusterSummary

_MIN_WORD_FRACTION = 0.7  # of a cluster's pages must have a word for it to be proposed
_MIN_PATTERN_RECALL = 0.45  # a cluster's other URL patterns usually have the same words
_MIN_CONTAINER_DATA_FRACTION = 0.4  # of the data is in a container whose class is proposed
# A word in the URLs of this many clusters names the site or its software.
_MIN_SITE_WORD_FRACTION = 0.75
_MIN_SITE_WORD_COUNT = 3
_MAX_WORD_COUNT = 3
_MAX_URL_WORD_COUNT = 2
_WORD_LENGTHS = range(3, 25)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_PLACEHOLDER = re.compile(r"\{\w+\}|\[\?…\]")
_DIRECTORY_MARKER = re.compile(r"\d+/")
_FREE_TEXT_VALUE = re.compile(r"=[^&]*[+ ][^&]*")  # such as a search query


class NameProposal(NamedTuple):
    source: str
    words: tuple[str, ...]


@dataclass(frozen=True)
class NamingFeatures:
    """What is known of one cluster when it is named."""

    kind: Kind
    profile: GroupProfile
    patterns: Sequence[UrlPattern]
    summary: ClusterSummary
    item_type: str  # "" if it has no standard item


def propose_names(trie: Trie, clusters: Sequence[NamingFeatures]) -> list[list[NameProposal]]:
    """Return the distinct proposals for each of `clusters`."""
    shapes = [cluster.patterns[0].shape for cluster in clusters if cluster.patterns]
    url_prefix = _find_common_prefix(shapes)
    ignored_words = STOP_WORDS | _find_site_words(shapes)
    proposals = (
        (
            NameProposal(source, words)
            for source, text in _iter_source_texts(trie, cluster, url_prefix)
            if (words := _select_words(source, text, ignored_words))
        )
        for cluster in clusters
    )
    return [list(dict.fromkeys(cluster_proposals)) for cluster_proposals in proposals]


def iter_unique_title_words(
    cluster: NamingFeatures, clusters: Sequence[NamingFeatures]
) -> Iterator[str]:
    """Yield the words in most titles of `cluster` that no other of `clusters` has."""
    for marker, fraction in cluster.profile.markers.items():
        channel, _, word = marker.partition(" ")
        if (
            channel == "title"
            and fraction >= _MIN_WORD_FRACTION
            and word not in STOP_WORDS
            and len(word) in _WORD_LENGTHS
            and sum(marker in other.profile.markers for other in clusters) == 1
        ):
            yield word


def _find_common_prefix(shapes: Sequence[str]) -> str:
    """Return the leading directories that all URL `shapes` share, if there are several shapes."""
    columns = zip(*(shape.split("/")[:-1] for shape in shapes), strict=False)
    shared = takewhile(
        lambda column: len(column) > 1 and len(set(column)) == 1 and column[0] != "…", columns
    )
    return "/".join(column[0] for column in shared)


def _find_site_words(shapes: Sequence[str]) -> set[str]:
    counts = Counter(
        word for shape in shapes for word in _split_words(_PLACEHOLDER.sub(" ", shape))
    )
    min_count = max(_MIN_SITE_WORD_COUNT, _MIN_SITE_WORD_FRACTION * len(shapes))
    return {word for word, count in counts.items() if count >= min_count} - PAGE_TYPE_WORDS


def _iter_source_texts(
    trie: Trie, cluster: NamingFeatures, url_prefix: str
) -> Iterator[tuple[str, str]]:
    """Yield each source and text that may name `cluster`. All clusters share `url_prefix`."""
    for type_name in cluster.summary.declared_types:
        if type_name not in COMPONENT_TYPES:
            yield "type", NAME_BY_SCHEMA_TYPE.get(type_name, type_name)
    for class_name in _find_container_classes(trie, cluster.profile):
        yield "class", class_name
    if cluster.patterns and cluster.patterns[0].recall >= _MIN_PATTERN_RECALL:
        shape = _FREE_TEXT_VALUE.sub(" ", cluster.patterns[0].shape.removeprefix(url_prefix))
        yield "url", "home" if shape in ("/", "/index.html") else _PLACEHOLDER.sub(" ", shape)
    for marker, fraction in cluster.profile.markers.items():
        channel, _, word = marker.partition(" ")
        if fraction < _MIN_WORD_FRACTION:
            continue
        is_directory = channel == "url" and _DIRECTORY_MARKER.match(word)
        if channel in ("body", "title"):
            yield channel, word
        elif is_directory and word.partition("/")[2] not in url_prefix.split("/"):
            yield "directory", word


def _select_words(source: str, text: str, ignored_words: Set[str]) -> tuple[str, ...]:
    """Return the words of `text` that form a name, or () if none do."""
    if (source, text) == ("body", "page"):
        return (text,)
    words = [
        word
        for word in _split_words(text)
        if word not in ignored_words and len(word) in _WORD_LENGTHS
    ]
    if source == "url":
        query_words = PAGE_TYPE_WORDS.intersection(_split_words(text.partition("?")[2]))
        words = [word for word in words if word in query_words] or words
        return tuple(words[-_MAX_URL_WORD_COUNT:])
    if source in ("class", "title"):  # most of their words are irrelevant
        words = [word for word in words if word in PAGE_TYPE_WORDS]
    return tuple(words) if len(words) <= _MAX_WORD_COUNT else ()


def _find_container_classes(trie: Trie, profile: GroupProfile) -> list[str]:
    """Return the classes of the elements that contain much of the data in `profile`."""
    subtree_lengths: Counter[int] = Counter()
    for node, length in profile.data_lengths.items():
        subtree_lengths.update(dict.fromkeys(trie.get_ancestors_or_self(node), round(length)))
    min_length = _MIN_CONTAINER_DATA_FRACTION * sum(profile.data_lengths.values())
    return sorted(
        {
            trie.get_step(node).partition(".")[2]
            for node, length in subtree_lengths.items()
            if length >= min_length and profile.paths.get(node, 0) >= _MIN_WORD_FRACTION
        }
    )


def _split_words(text: str) -> list[str]:
    words = (word.lower() for word in _WORD.findall(text))
    return list(dict.fromkeys(normalize_word(ABBREVIATIONS.get(word, word)) for word in words))
