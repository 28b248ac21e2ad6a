"""The index of a store's reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from clustering.runtime.urls import get_site_directory_name
from crawler.job import SiteResult
from crawler.report.composition import build_composition
from crawler.report.rendering import load_assets, render_template
from crawler.system.files import open_atomic

_MAX_SLICE_COUNT = 10


@dataclass(frozen=True)
class Slice:
    name: str
    color: str
    fraction: float


@dataclass(frozen=True)
class IndexEntry:
    """One site's line in the index."""

    site: str
    pages: int = 0
    templates: int = 0
    covered_count: int = 0  # pages that a wrapper extracts data from
    site_type: str = ""
    largest: tuple[Slice, ...] = ()
    failure: str | None = None

    @classmethod
    def from_failure(cls, site: str, reason: str) -> "IndexEntry":
        return cls(site, failure=reason)

    @property
    def href(self) -> str:
        return f"{quote(get_site_directory_name(self.site))}/report.html"


def build_index_entry(result: SiteResult) -> IndexEntry:
    analysis = result.analysis
    composition = build_composition(len(result.rows), analysis.clusters, analysis.wrappers)
    largest = list(composition.entries.values())[:_MAX_SLICE_COUNT]
    return IndexEntry(
        result.site.name,
        composition.pages,
        len(composition.entries),
        composition.covered_count,
        analysis.site_type.name,
        tuple(Slice(entry.cluster.name, entry.color, entry.fraction) for entry in largest),
    )


def write_index(entries: Iterable[IndexEntry], path: Path) -> None:
    """Write the index of `entries` to `path`. Each report is in its site's directory beside it."""
    ordered = sorted(entries, key=lambda entry: (-entry.pages, entry.site))
    with open_atomic(path) as stream:
        stream.write(render_template("index.html", entries=ordered, assets=load_assets()))
