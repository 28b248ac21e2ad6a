"""Learn, from a sample of a site, which links lead to the pages of some of its clusters."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from clustering.pages import Page, PageSource
from clustering.runtime.link_filter import (
    LinkFilter,
    compute_shapes,
    generalize_token,
    tokenize_url,
)
from clustering.runtime.links import extract_links
from clustering.runtime.urls import get_site_name, normalize_url
from clustering.wrappers.sample.sampling import draw_pool, parse_documents

# A hub gives at least this many useful links per request that no other hub gives.
_MIN_HUB_YIELD = 1.5
# A group up to this fraction of the target pages costs so little that a few links justify it.
_SMALL_GROUP_FRACTION = 0.15
# A group above this fraction must also give links that the target pages do not have themselves.
_LARGE_GROUP_FRACTION = 0.6
# A link on this fraction of a group's pages is in a menu.
_MENU_FRACTION = 0.8
# A token in this many URLs, and this fraction of all, is the site's and not one page's slug.
_MIN_TOKEN_URLS = 3
_MIN_TOKEN_FRACTION = 0.001
# For each shape of `compute_shapes`, the fraction of its pages that must be targets or hubs. The
# general shapes classify only URLs unlike any in the sample, so they need more.
_MIN_USEFUL_FRACTIONS = (0.02, 0.2, 0.5, 0.9)
# An unfetched URL may belong to any group that has this fraction of the pages of its shape.
_MIN_SHAPE_FRACTION = 0.2
_MAX_PAGES_PER_GROUP = 40
_MAX_UNCLUSTERED_PAGES = 200
_MAX_START_URLS = 20

_TOP_LEVEL_WILDCARD = re.compile(r"/\*[^/]*\?")
_PAGINATION_NAME = re.compile(r"page|next|cursor|after|start|offset|^p$", re.IGNORECASE)
_VARIANT_NAME = re.compile(r"sort|order|limit|per_?page|size|view|mode|dir|filter", re.IGNORECASE)


@dataclass(frozen=True)
class _PageGroup:
    """A cluster, or one unclustered page."""

    links_by_page: Sequence[Collection[str]]  # of a sample of its pages
    urls: set[str]  # its stored pages, and the unfetched URLs that resemble them

    def find_menu_urls(self) -> set[str]:
        page_counts = Counter(url for urls in self.links_by_page for url in urls)
        min_count = _MENU_FRACTION * len(self.links_by_page)
        return {url for url, count in page_counts.items() if count >= min_count}


def learn_link_filter(
    pages: PageSource, cluster_ids: Sequence[str | None], target_ids: Collection[str]
) -> LinkFilter:
    """Return a filter for the clusters `target_ids`. `cluster_ids` is aligned with `pages`."""
    urls = pages.urls
    vocabulary = _learn_vocabulary(urls, cluster_ids)
    page_shapes = [compute_shapes(url, vocabulary) for url in urls]
    # An unclustered page, as a home page is, forms a group that is named by its URL.
    group_names = [cluster_id or url for cluster_id, url in zip(cluster_ids, urls, strict=True)]
    members: dict[str, list[int]] = {}
    for index in sorted(range(len(urls)), key=lambda index: (len(urls[index]), urls[index])):
        members.setdefault(group_names[index], []).append(index)
    clusters = set(filter(None, cluster_ids))
    if clusters <= set(target_ids):
        all_shapes = {shape: True for shapes in page_shapes for shape in shapes}
        start_urls = _select_start_urls(urls, members, members, clusters)
        return LinkFilter(start_urls, vocabulary, all_shapes, frozenset(), follows_unknown=True)

    groups = _read_groups(pages, members, clusters, page_shapes, vocabulary)
    selected = set(target_ids) | _select_hubs(groups, target_ids)
    page_counts, useful_counts, target_shapes = Counter[str](), Counter[str](), set[str]()
    for shapes, name in zip(page_shapes, group_names, strict=True):
        page_counts.update(shapes)
        # One unclustered page says nothing about the other pages at the top of a site.
        if name in selected and (name in clusters or not _TOP_LEVEL_WILDCARD.fullmatch(shapes[0])):
            useful_counts.update(shapes)
        if name in target_ids:
            target_shapes.update(shapes)
    is_useful = {
        shape: useful_counts[shape] > min_fraction * page_counts[shape]
        for shapes in page_shapes
        for shape, min_fraction in zip(shapes, _MIN_USEFUL_FRACTIONS, strict=True)
    }
    is_useful |= dict.fromkeys(_find_variant_shapes(is_useful) - target_shapes, False)
    start_urls = _select_start_urls(urls, members, selected, clusters)
    return LinkFilter(start_urls, vocabulary, is_useful, frozenset(clusters - selected))


def _learn_vocabulary(urls: Sequence[str], cluster_ids: Sequence[str | None]) -> frozenset[str]:
    tokenized_urls = [tokenize_url(url) for url in urls]
    clusters_by_directory: dict[tuple[str, ...], set[str | None]] = {}
    for (segments, _), cluster_id in zip(tokenized_urls, cluster_ids, strict=True):
        clusters_by_directory.setdefault(tuple(segments[:-1]), set()).add(cluster_id)
    url_counts = Counter[str]()
    for segments, parameters in tokenized_urls:
        # Where a directory holds one template, its pages' names add no information.
        is_pure = len(segments) > 1 and len(clusters_by_directory[tuple(segments[:-1])]) == 1
        tokens = (*segments[: len(segments) - is_pure], *(value for _, value in parameters))
        url_counts.update({form for token in tokens for form in generalize_token(token)[:-1]})
    min_count = max(_MIN_TOKEN_URLS, int(len(urls) * _MIN_TOKEN_FRACTION))
    return frozenset(token for token, count in url_counts.items() if count >= min_count) | {"", "0"}


def _select_start_urls(
    urls: Sequence[str],
    members: Mapping[str, Sequence[int]],
    selected: Collection[str],
    clusters: Collection[str],
) -> tuple[str, ...]:
    """Return the site's shortest URL, which may be in a directory, and each selected group's."""
    shortest_urls = {name: urls[indices[0]] for name, indices in members.items()}
    selected_urls = [url for name, url in shortest_urls.items() if name in selected]
    unclustered_urls = [name for name in members if name in selected and name not in clusters]
    top_url = next(iter(shortest_urls.values()))
    start_urls = [top_url, *unclustered_urls[: _MAX_START_URLS // 2], *selected_urls]
    return tuple(dict.fromkeys(start_urls))[:_MAX_START_URLS]


def _read_groups(
    pages: PageSource,
    members: Mapping[str, Sequence[int]],
    clusters: Collection[str],
    page_shapes: Sequence[Sequence[str]],
    vocabulary: Collection[str],
) -> dict[str, _PageGroup]:
    """Read the links of a sample of each group, and assign the unfetched ones to groups."""
    unclustered = [name for name in members if name not in clusters][:_MAX_UNCLUSTERED_PAGES]
    names = [*clusters, *unclustered]
    jobs = ((draw_pool(members[name], pages.urls, _MAX_PAGES_PER_GROUP), None) for name in names)
    links = dict(zip(names, pages.run(_extract_internal_links, jobs), strict=True))
    stored_urls = [normalize_url("", url) or url for url in pages.urls]
    urls = {name: {stored_urls[index] for index in indices} for name, indices in members.items()}
    counts_by_shape: dict[str, Counter[str]] = {}
    for name, indices in members.items():
        for shape in (shape for index in indices for shape in page_shapes[index][:-1]):
            counts_by_shape.setdefault(shape, Counter())[name] += 1
    names_by_shape = {}
    for shape, counts in counts_by_shape.items():
        min_count = _MIN_SHAPE_FRACTION * counts.total()
        names_by_shape[shape] = [name for name, count in counts.items() if count >= min_count]
    linked_urls = {url for by_page in links.values() for page_urls in by_page for url in page_urls}
    for url in linked_urls.difference(stored_urls):
        known_shapes = filter(names_by_shape.__contains__, compute_shapes(url, vocabulary))
        for name in names_by_shape.get(next(known_shapes, ""), ()):
            urls[name].add(url)
    return {name: _PageGroup(links[name] or [()], urls[name]) for name in names}


def _extract_internal_links(pages: list[Page], _: None) -> list[set[str]]:
    return [
        {
            url
            for url, _ in extract_links(document.root, document.url)
            if get_site_name(url) == get_site_name(document.url)
        }
        for document in parse_documents(pages)
    ]


def _select_hubs(groups: Mapping[str, _PageGroup], target_ids: Collection[str]) -> set[str]:
    """Greedily select the groups with most new links per request to targets or to other hubs.

    Links among the target pages count for little: related products do not reach every product.
    """
    links = {name: set[str]().union(*group.links_by_page) for name, group in groups.items()}
    target_urls = set[str]().union(*(groups[name].urls for name in target_ids))
    target_links = set[str]().union(*(links[name] for name in target_ids))
    menu_urls = set[str]().union(*(groups[name].find_menu_urls() for name in target_ids))
    all_links = set[str]().union(*links.values())
    useful_urls, covered_urls, hubs = target_urls.copy(), set[str](), set[str]()

    def compute_yield(name: str) -> float:
        group = groups[name]
        useful_links = (links[name] & useful_urls) - menu_urls
        new_links = useful_links - covered_urls
        if len(group.urls) <= _SMALL_GROUP_FRACTION * len(target_urls):
            # Sibling listings link to each other, but only their parent links to all of them.
            return max(len(new_links), len(useful_links - target_urls)) / len(group.links_by_page)
        if len(group.urls) > _LARGE_GROUP_FRACTION * len(target_urls):
            new_links -= target_links
        return len(new_links & target_urls) / len(group.links_by_page)

    while remaining := sorted(groups.keys() - hubs - set(target_ids)):
        best = max(remaining, key=compute_yield)
        if compute_yield(best) < _MIN_HUB_YIELD:
            break
        hubs.add(best)
        hub_urls = groups[best].urls
        useful_urls |= hub_urls
        # A cluster with few inbound links may not be reached whole, so it replaces no other.
        if len(hub_urls) == 1 or len(hub_urls & all_links) > len(hub_urls) / 2:
            covered_urls |= links[best]
        menu_urls |= groups[best].find_menu_urls()
    return hubs


def _find_variant_shapes(is_useful: Mapping[str, bool]) -> set[str]:
    """Return the useful shapes that only sort or filter another useful shape's listing."""
    queries_by_path: dict[str, dict[str, set[str]]] = {}
    for shape in filter(is_useful.__getitem__, is_useful):
        path, _, query = shape.partition("?")
        queries_by_path.setdefault(path, {})[shape] = set(query.split("&")) - {""}
    return {
        shape
        for queries in queries_by_path.values()
        for shape, pairs in queries.items()
        for other_pairs in queries.values()
        if other_pairs < pairs and any(map(_is_variant_parameter, pairs - other_pairs))
    }


def _is_variant_parameter(pair: str) -> bool:
    name, _, value = pair.partition("=")
    return bool(_VARIANT_NAME.search(name)) or not (_PAGINATION_NAME.search(name) or value == "0")
