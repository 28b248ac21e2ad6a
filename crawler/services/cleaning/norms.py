"""The types of a store's sites, and the norms that their pages give."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

from clustering.cleaning import PAPER_NORMS, Norm, SiteType, measure_norm
from clustering.cleaning.norms import IMAGES_ARE_CONTENT, LINKS_ARE_CONTENT
from clustering.dom.blocks import Counts
from crawler.job import iter_site_results
from crawler.store.database import Database
from crawler.store.sites import Site
from crawler.system.console import Progress
from crawler.system.tables import print_table
from crawler.system.workers import Workers


@dataclass(frozen=True)
class SiteCounts:
    name: str
    site_type: SiteType
    pages: list[Counts]  # less redirect stubs, login walls and the like


def load_site_counts(
    store: Database, sites: Sequence[Site], workers: Workers, progress: Progress
) -> list[SiteCounts]:
    """Return the type of each of `sites`, and the tag counts of its content pages."""
    results = []
    for result in iter_site_results(store, sites, workers, progress):
        pairs = zip(result.rows, result.placements, strict=True)
        pages = [row.counts for row, placement in pairs if placement.kind == "content"]
        results.append(SiteCounts(result.site.name, result.analysis.site_type, pages))
    return results


def measure_norms(sites: Sequence[SiteCounts]) -> dict[str, Norm]:
    """Return a norm for each site type among `sites`."""
    pages: defaultdict[str, list[Counts]] = defaultdict(list)
    for site in sites:
        pages[site.site_type.name] += site.pages
    return {name: measure_norm(counts) for name, counts in pages.items() if counts}


def print_sites(sites: Sequence[SiteCounts]) -> None:
    print_table(
        ("site", "type", "why", "median images", "objects", "links", "list tags"),
        (
            (s.name, s.site_type.name, s.site_type.why, *map(str, astuple(s.site_type.typical)))
            for s in sites
        ),
    )


def print_norms(saved: Mapping[str, Norm], measured: Mapping[str, Norm]) -> None:
    """Print the norm in force for each site type, `saved` or the paper's, and any `measured`."""
    rows = []
    for name, paper in PAPER_NORMS.items():
        rows.append(
            _format_row(name, saved.get(name, paper), "saved" if name in saved else "the paper")
        )
        if name in measured:
            rows.append(_format_row(name, measured[name], "measured now"))
    print_table(("type", "images", "links", "list tags", "objects", "content", "from"), rows)


def _format_row(name: str, norm: Norm, origin: str) -> tuple[str, ...]:
    content = ["images"] * (name in IMAGES_ARE_CONTENT) + ["links"] * (name in LINKS_ARE_CONTENT)
    return (
        name,
        f"{norm.min_images}-{norm.max_images}",
        f"{norm.min_links}-{norm.max_links}",
        f"up to {norm.max_lists}",
        f"up to {norm.max_objects}",
        ", ".join(content),
        origin,
    )
