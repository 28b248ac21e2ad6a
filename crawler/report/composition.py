"""A site's clusters by size, and the fraction of its pages that their wrappers cover."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from clustering.results import Cluster
from clustering.wrappers.model import Wrapper

MILESTONES = (80, 95)  # percent of the pages that wrappers cover
_COLOR_COUNT = 10  # as many as theme.css has
# A listing has records on most of its pages, and several on each. A product may have a review.
_MIN_LISTING_COVERAGE, _MIN_LISTING_ROWS = 0.8, 2
_KIND_LABELS = {
    "redirect": "redirect stubs",
    "login": "login walls",
    "not-found": "not-found pages",
    "shell": "empty script shells",
}


@dataclass(frozen=True)
class ClusterEntry:
    """A good cluster, with the values that every view shows."""

    cluster: Cluster
    wrapper: Wrapper | None  # None if the pages have no data
    color: str  # a CSS class
    fraction: float  # of the site's pages
    rank: int  # its position among the wrappers, from 1; 0 with no wrapper
    cumulative_fraction: float  # the fraction of covered pages that wrappers up to this one cover

    @property
    def kind(self) -> str:
        return _KIND_LABELS.get(self.cluster.kind, "")

    @property
    def is_listing(self) -> bool:
        """Whether its records are its main content, so that they precede its fields."""
        if not self.wrapper or not self.wrapper.records:
            return False
        group = self.wrapper.records[0]
        return (
            group.coverage >= _MIN_LISTING_COVERAGE
            and group.rows >= _MIN_LISTING_ROWS * self.wrapper.pages
        )


@dataclass(frozen=True)
class Composition:
    pages: int
    entries: dict[str, ClusterEntry]  # by cluster id, the largest first
    covered_count: int  # pages that a wrapper extracts data from
    unclustered_count: int
    milestones: dict[int, int]  # how many wrappers reach each of MILESTONES

    @cached_property
    def names(self) -> dict[str, str]:
        return {cluster_id: entry.cluster.name for cluster_id, entry in self.entries.items()}

    @property
    def stub_counts(self) -> list[tuple[str, int]]:
        """The number of pages of each kind without data, such as login walls."""
        pages: Counter[str] = Counter()
        for entry in self.entries.values():
            pages[entry.kind] += entry.cluster.size
        return [(kind, count) for kind, count in pages.most_common() if kind]

    @property
    def with_wrapper(self) -> list[ClusterEntry]:
        return [entry for entry in self.entries.values() if entry.wrapper]

    @property
    def without_wrapper(self) -> list[ClusterEntry]:
        return [entry for entry in self.entries.values() if not entry.wrapper]


def build_composition(
    pages: int, clusters: Sequence[Cluster], wrappers: Mapping[str, Wrapper]
) -> Composition:
    """Return the composition of a site with `pages` pages, its `clusters` and their `wrappers`."""
    data_wrappers = {
        cluster.id: wrapper
        for cluster in clusters
        if cluster.kind == "content"
        and (wrapper := wrappers.get(cluster.id))
        and (wrapper.fields or wrapper.records)
    }
    covered_count = sum(cluster.size for cluster in clusters if cluster.id in data_wrappers)
    entries: dict[str, ClusterEntry] = {}
    milestones: dict[int, int] = {}
    rank = cumulative_size = 0
    for cluster in sorted(clusters, key=lambda cluster: -cluster.size):
        fraction = cluster.size / pages
        if cluster.id not in data_wrappers:
            entries[cluster.id] = ClusterEntry(cluster, None, "plain", fraction, 0, 0)
            continue
        color = f"c{rank % _COLOR_COUNT}"
        rank, cumulative_size = rank + 1, cumulative_size + cluster.size
        entries[cluster.id] = ClusterEntry(
            cluster,
            data_wrappers[cluster.id],
            color,
            fraction,
            rank,
            cumulative_size / covered_count,
        )
        for milestone in MILESTONES:
            if 100 * cumulative_size >= milestone * covered_count:
                milestones.setdefault(milestone, rank)
    unclustered_count = pages - sum(cluster.size for cluster in clusters)
    return Composition(pages, entries, covered_count, unclustered_count, milestones)
