"""Which templates link to which, from a sample of each one's pages."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log1p

from clustering.dom.parser import Element
from clustering.runtime.links import extract_links
from crawler.store.keys import compute_lookup_key

# A sample of this many links of a page shows which clusters it links to.
_MAX_LINK_COUNT = 300
# More rows make the map unreadable. A cluster's own view lists all of its links.
_MAX_ROW_COUNT = 24


@dataclass(frozen=True)
class Link:
    source: str
    target: str
    per_page: float  # distinct pages of the target that a sampled page links to, on average
    fraction: float  # of the sampled pages, that have such a link
    is_menu: bool  # every sampled page links to the same ones

    @property
    def width(self) -> float:
        return 1.5 if self.is_menu else round(min(1.2 + 1.6 * log1p(self.per_page), 8), 1)


@dataclass(frozen=True)
class LinkMap:
    rows: dict[str, int]  # the row of each cluster that is drawn
    links: list[Link]


def extract_link_keys(root: Element, url: str) -> set[str]:
    """Return the lookup keys of the other pages that `root`, the page at `url`, links to."""
    targets = list(dict.fromkeys(target for target, _ in extract_links(root, url)))
    sample = targets[:: len(targets) // _MAX_LINK_COUNT + 1]
    return set(map(compute_lookup_key, sample)) - {compute_lookup_key(url)}


def aggregate_links(
    source: str, samples: Mapping[str, set[str]], cluster_of: Mapping[str, str]
) -> list[Link]:
    """Return the links of cluster `source`. `samples` has the link keys of some of its pages."""
    page_counts = Counter(
        key for targets in samples.values() for key in targets if key in cluster_of
    )
    totals: Counter[str] = Counter()
    varying = set()
    for key, page_count in page_counts.items():
        totals[cluster_of[key]] += page_count
        if page_count + (key in samples) < len(samples):
            varying.add(cluster_of[key])
    source_counts = Counter(
        target
        for keys in samples.values()
        for target in {cluster_of[key] for key in keys if key in cluster_of}
    )
    return [
        Link(
            source,
            target,
            total / len(samples),
            source_counts[target] / len(samples),
            target not in varying,
        )
        for target, total in sorted(totals.items(), key=lambda item: (-item[1], item[0]))
    ]


def build_link_map(
    links: Sequence[Link], largest_first: Sequence[str], hierarchy_order: Sequence[str | None]
) -> LinkMap:
    """Return the map of `links` in `hierarchy_order`, in which few lines cross."""
    linked = {link.source for link in links} | {link.target for link in links}
    visible = [cluster for cluster in largest_first if cluster in linked][:_MAX_ROW_COUNT]
    positions = {cluster: position for position, cluster in enumerate(hierarchy_order)}
    visible.sort(key=lambda cluster: positions.get(cluster, len(positions)))
    rows = {cluster: row for row, cluster in enumerate(visible)}
    visible_links = [link for link in links if link.source in rows and link.target in rows]
    return LinkMap(rows, sorted(visible_links, key=lambda link: not link.is_menu))
