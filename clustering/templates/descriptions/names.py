"""Name each cluster from the words that the site itself uses for it.

A proposal scores higher if few clusters share it, if it is a known page type, and if several
sources agree on it. The name must fit the cluster's item type, if it has one. A listing with no
proposal of its own is named after the cluster it lists.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, takewhile

from clustering.features.trie import Trie
from clustering.templates.descriptions.differences import GroupProfile
from clustering.templates.descriptions.lexicon import (
    ITEM_NAME_BY_SECTION,
    ITEM_WORDS,
    LIST_WORDS,
    PAGE_TYPE_WORDS,
    PERSON_WORDS,
    ROW_WORD_BY_ITEM_TYPE,
    WORDS_BY_ITEM_TYPE,
)
from clustering.templates.descriptions.name_proposals import (
    NameProposal,
    NamingFeatures,
    iter_unique_title_words,
    propose_names,
)

_MIN_PAGINATED_FRACTION = 0.15  # of a listing's pages have a page number
_MIN_LINK_TEXT_FRACTION = 0.6  # of a listing's data is link text
_PREFERRED_NAME_COUNT = 2  # ranked names that are tried before the fallbacks
# These name a detail page or, followed by "list", may name the wrong items.
_NON_LISTING_WORDS = PAGE_TYPE_WORDS - LIST_WORDS | {"list"}
_PAGE_NUMBER_MARKER = re.compile(
    r"url (\?(page|paged|start|offset)|\d+/page|=(page.?|index)0(\.html)?)|body paged"
)

# A proposal's score is the product of these factors.
_SOURCE_FACTORS = {
    "type": 1.3,
    "url": 1.2,
    "body": 1.0,
    "directory": 0.8,
    "class": 0.7,
    "title": 0.6,
}
_AGREEMENT_WEIGHT = 0.3  # for each further source that has one of its words
_SHARING_EXPONENT = 0.7  # of the number of clusters that have it
_UNKNOWN_TYPE_FACTOR = 0.45  # if no word is a known page type
_EXTRA_WORD_FACTOR = 0.9  # if some word is not
_LIST_WORD_FACTOR = 2.0  # for a list word on a listing; its reciprocal on other pages
_MIN_SCORE = 0.25


def name_clusters(trie: Trie, clusters: Sequence[NamingFeatures]) -> list[str]:
    """Return a distinct name for each of `clusters`. An earlier cluster has priority."""
    proposals = propose_names(trie, clusters)
    cluster_counts = Counter(chain.from_iterable(proposals))
    linked = [_find_listed_clusters(index, clusters) for index in range(len(clusters))]
    listed_clusters = {indices[0] for indices in linked if indices}
    names: dict[int, str] = {}
    used_names: set[str] = set()
    # Clusters of detail items come first, because a larger listing may be named after them.
    is_detail = [cluster.item_type in WORDS_BY_ITEM_TYPE for cluster in clusters]
    for index in sorted(range(len(clusters)), key=lambda n: not is_detail[n]):
        cluster = clusters[index]
        ranked: list[str] = [cluster.kind]
        if cluster.kind == "content":
            named = (n for n in linked[index] if n in names)
            listed = min(named, key=lambda n: names[n] in PERSON_WORDS, default=None)
            inherited = proposals[listed] if listed is not None else []
            counts = {
                proposal: cluster_counts[proposal]
                for proposal in proposals[index]
                if proposal not in inherited or proposal.words[-1] in LIST_WORDS
            }
            ranked = _rank_names(trie, cluster, counts, len(clusters))
            if listed is None and index in listed_clusters and not _is_paginated(cluster.profile):
                ranked = [ITEM_NAME_BY_SECTION.get(name, name) for name in ranked]
            ranked = _apply_item_type(ranked, cluster, "" if listed is None else names[listed])
        fallbacks = _iter_fallback_names(ranked[0], cluster, clusters)
        options = chain(ranked[:_PREFERRED_NAME_COUNT], ranked[-1:], fallbacks)
        names[index] = next(name for name in options if name not in used_names)
        used_names.add(names[index])
    return [names[index] for index in range(len(clusters))]


def _is_typed_listing(cluster: NamingFeatures) -> bool:
    return cluster.item_type in ROW_WORD_BY_ITEM_TYPE


def _find_listed_clusters(index: int, clusters: Sequence[NamingFeatures]) -> list[int]:
    """Return the clusters that cluster `index` may list. Without an item type, they are larger."""
    cluster = clusters[index]
    return [
        other
        for other in cluster.summary.linked_clusters
        if cluster.item_type not in WORDS_BY_ITEM_TYPE
        and clusters[other].kind == "content"
        and not _is_typed_listing(clusters[other])
        and (other < index or _is_typed_listing(cluster))
    ]


def _apply_item_type(ranked: list[str], cluster: NamingFeatures, listed_name: str) -> list[str]:
    """Return those of `ranked` that fit what `cluster` holds, followed by a name for that."""
    if row_word := ROW_WORD_BY_ITEM_TYPE.get(cluster.item_type):
        ranked = [name for name in ranked if name.rpartition("-")[2] not in _NON_LISTING_WORDS]
        return _rank_listing_names(ranked, listed_name or row_word)
    if words := WORDS_BY_ITEM_TYPE.get(cluster.item_type):
        return [*(name for name in ranked if _fits_item_type(name, cluster.item_type)), words[0]]
    return _rank_listing_names(ranked, listed_name) if listed_name else ranked


def _fits_item_type(name: str, item_type: str) -> bool:
    word = name.rpartition("-")[2]
    # Many kinds of text are detected as articles, so the site's own word says more.
    is_own_word = item_type == "article" and word not in PAGE_TYPE_WORDS
    return is_own_word or word in WORDS_BY_ITEM_TYPE[item_type]


def _iter_fallback_names(
    best_name: str, cluster: NamingFeatures, clusters: Sequence[NamingFeatures]
) -> Iterator[str]:
    """Yield variants of `best_name`: with a title word unique to `cluster`, then with numbers."""
    if best_name in ITEM_NAME_BY_SECTION and not _is_paginated(cluster.profile):
        yield ITEM_NAME_BY_SECTION[best_name]
    for word in iter_unique_title_words(cluster, clusters) if cluster.kind == "content" else ():
        yield word if best_name in ("page", "listing") else f"{best_name}-{word}"
    yield from (f"{best_name}-{number}" for number in count(2))


def _rank_listing_names(ranked: list[str], item_name: str) -> list[str]:
    """Return the leading specific names in `ranked`, followed by "`item_name`-list"."""
    item_name = item_name.rstrip("-0123456789")
    generic_names = {"page", "home", "home-list", "list", "listing", item_name}
    is_generic_item = item_name == "page" or item_name.endswith("list")
    specific_names = takewhile(lambda name: name not in generic_names, ranked)
    return [*specific_names, "listing" if is_generic_item else f"{item_name}-list"]


def _rank_names(
    trie: Trie,
    cluster: NamingFeatures,
    cluster_counts: Mapping[NameProposal, int],
    total_cluster_count: int,
) -> list[str]:
    """Return one or more names, best first, given the number of clusters with each proposal."""
    is_paginated = _is_paginated(cluster.profile)
    is_listing = is_paginated or _is_mostly_links(trie, cluster.profile)
    if cluster.item_type:
        is_listing = _is_typed_listing(cluster)
    sources_by_word: dict[str, set[str]] = defaultdict(set)
    for source, words in cluster_counts:
        for word in words:
            sources_by_word[word].add(source.replace("directory", "url"))
    scores: dict[str, float] = defaultdict(float)
    for proposal, cluster_count in cluster_counts.items():
        source, words = proposal
        is_site_wide = source != "url" and cluster_count == total_cluster_count
        if is_site_wide and PAGE_TYPE_WORDS.isdisjoint(words):
            continue
        source_count = max(len(sources_by_word[word]) for word in words)
        score = _score_proposal(proposal, source_count, cluster_count, is_listing)
        is_item_list = is_paginated and words[-1] in ITEM_WORDS
        name = "-".join((*words, "list") if is_item_list else words)
        scores[name] = max(score, scores[name])
    names = [name for name, score in scores.items() if score >= _MIN_SCORE]
    names.sort(key=lambda name: (-scores[name], name.count("-"), name))
    if is_listing:
        names.append(f"{names[0].removesuffix('-list')}-list" if names else "listing")
    return names or ["page"]


def _score_proposal(
    proposal: NameProposal, source_count: int, cluster_count: int, is_listing: bool
) -> float:
    agreement = 1 - _AGREEMENT_WEIGHT + _AGREEMENT_WEIGHT * source_count
    score: float = _SOURCE_FACTORS[proposal.source] * agreement / cluster_count**_SHARING_EXPONENT
    if PAGE_TYPE_WORDS.isdisjoint(proposal.words):
        score *= _UNKNOWN_TYPE_FACTOR
    if not PAGE_TYPE_WORDS.issuperset(proposal.words):
        score *= _EXTRA_WORD_FACTOR
    if proposal.words[-1] in LIST_WORDS:
        score *= _LIST_WORD_FACTOR if is_listing else 1 / _LIST_WORD_FACTOR
    return score


def _is_paginated(profile: GroupProfile) -> bool:
    return any(
        fraction >= _MIN_PAGINATED_FRACTION and _PAGE_NUMBER_MARKER.fullmatch(marker)
        for marker, fraction in profile.markers.items()
    )


def _is_mostly_links(trie: Trie, profile: GroupProfile) -> bool:
    lengths = profile.data_lengths
    link_length = sum(
        length for node, length in lengths.items() if trie.get_step(node).partition(".")[0] == "a"
    )
    return link_length > _MIN_LINK_TEXT_FRACTION * sum(lengths.values())
