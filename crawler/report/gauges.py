"""A cluster's block counts beside the norms of the site's type."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log1p

from clustering.cleaning import Norm
from crawler.store.reading import PageRow


@dataclass(frozen=True)
class Gauge:
    """One of the paper's four counts, over the pages of a cluster."""

    name: str
    minimum: int
    median: int
    maximum: int
    norm_minimum: int
    norm_maximum: int

    @property
    def relation_to_norm(self) -> str:
        if self.median > self.norm_maximum:
            return "above"
        return "below" if self.median < self.norm_minimum else "within"

    def get_position(self, value: int) -> float:
        """Return the position of `value` from 0 to 100, on a logarithmic scale."""
        return round(100 * log1p(value) / log1p(1.5 * max(self.maximum, self.norm_maximum, 1)), 1)


def build_gauges(rows: Sequence[PageRow], norm: Norm) -> list[Gauge]:
    """Return a gauge for each block count of the pages `rows`, against `norm`."""
    counts = (
        ("Images", [row.images for row in rows], norm.min_images, norm.max_images),
        ("Links", [row.links for row in rows], norm.min_links, norm.max_links),
        ("List tags", [row.lists for row in rows], 0, norm.max_lists),
        ("Objects", [row.objects for row in rows], 0, norm.max_objects),
    )
    return [
        Gauge(name, values[0], values[len(values) // 2], values[-1], low, high)
        for name, matches, low, high in counts
        if (values := sorted(matches))
    ]
