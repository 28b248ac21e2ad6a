"""Find a page's reference pages in a store. The page itself need not be stored."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from clustering.cleaning import Cleaner
from clustering.pages import Page
from clustering.results import Cluster
from clustering.runtime.urls import LOCAL_SITE_NAME, get_site_name
from clustering.wrappers import Candidates
from crawler.job import SiteResult, load_site_result
from crawler.services.cleaning.references import (
    NO_REFERENCES,
    ReferenceFinder,
    ReferencePages,
    get_page_site_name,
)
from crawler.store.database import Database
from crawler.store.norms import read_norms
from crawler.store.reading import page_rows, read_pages
from crawler.store.sites import Site, list_sites, select_site
from crawler.system.console import Progress
from crawler.system.workers import Workers


@dataclass(frozen=True)
class _ClusterIndex:
    result: SiteResult

    def find_cluster(self, page: Page) -> Cluster | None:
        # A file name is no URL, so a local page is classified by its template.
        if page.url in self._cluster_ids and get_page_site_name(page) != LOCAL_SITE_NAME:
            cluster_id = self._cluster_ids[page.url]
        else:
            cluster_id = match.cluster if (match := self._candidates.classify(page)) else None
        return self.result.find_cluster(cluster_id) if cluster_id else None

    @cached_property
    def _candidates(self) -> Candidates:
        return self.result.build_candidates()

    @cached_property
    def _cluster_ids(self) -> dict[str, str | None]:
        pairs = zip(self.result.rows, self.result.placements, strict=True)
        return {row.url: placement.cluster for row, placement in pairs}


class StoredReferenceFinder(ReferenceFinder):
    """Looks in the `site` that the user named, or else in the page's own."""

    def __init__(
        self,
        cleaner_options: dict[str, Any],
        store: Database,
        site: str | None,
        workers: Workers | None = None,
        progress: Progress | None = None,
    ) -> None:
        super().__init__(cleaner_options)
        self._store, self._workers, self._progress = store, workers, progress
        self._selected_site = select_site(store, site) if site else None
        self._sites = {stored.name: stored for stored in list_sites(store)}
        self._indices: dict[str, _ClusterIndex] = {}

    def read_stored_page(self, url: str) -> Page | None:
        site = self._selected_site or self._sites.get(get_site_name(url))
        for variant in (url, f"{url}/"):
            if site and (rows := page_rows(self._store, site.id, variant)):
                return read_pages(self._store, [rows[0].id])[0]
        return None

    def read_typical_page(self, cluster: str | None) -> Page:
        """Return the most typical page of `cluster`, or else of the largest content cluster."""
        result = self._load_index(self._selected_site or select_site(self._store)).result
        clusters = [result.find_cluster(cluster)] if cluster else result.analysis.clusters
        urls = [url for c in clusters if cluster or c.kind == "content" for url in c.samples]
        row = page_rows(self._store, result.site.id, urls[0])[0] if urls else result.rows[0]
        return read_pages(self._store, [row.id])[0]

    def find_references(self, page: Page) -> ReferencePages:
        name = get_page_site_name(page)
        if name == LOCAL_SITE_NAME and not self._selected_site:
            for site in self._sites.values():
                is_clustered = site.page_count >= site.settings.min_size
                if is_clustered and (references := self._find_in_site(site, page)).cluster:
                    return references
        if page_site := self._selected_site or self._sites.get(name):
            return self._find_in_site(page_site, page)
        norm = read_norms(self._store).get(self._cleaner_options.get("site_type", "ordinary"))
        return ReferencePages(name, None, Cleaner(norm=norm, **self._cleaner_options))

    def _load_index(self, site: Site) -> _ClusterIndex:
        if site.name not in self._indices:
            result = load_site_result(self._store, site, self._workers, self._progress)
            self._indices[site.name] = _ClusterIndex(result)
        return self._indices[site.name]

    def _find_in_site(self, site: Site, page: Page) -> ReferencePages:
        index = self._load_index(site)
        if cluster := index.find_cluster(page):
            description = (
                f"compared with cluster {cluster.name} of {site.name}, {cluster.size:,} pages"
            )
        else:
            description = (
                "in no cluster: compared with its site" if site.page_count > 1 else NO_REFERENCES
            )
        cleaner = index.result.build_cleaner(
            cluster.id if cluster else None, **self._cleaner_options
        )
        return ReferencePages(site.name, cluster, cleaner, description)
