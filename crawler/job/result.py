"""A site's pages and their analysis, with the user's decisions applied: what commands read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from clustering.analysis.applicability import find_inapplicable_decisions, find_unmatched_marks
from clustering.analysis.result import SiteAnalysis
from clustering.cleaning import Cleaner, Norm
from clustering.decisions import Decision, MarkBlock
from clustering.errors import PagekinError
from clustering.results import Cluster, Placement
from clustering.wrappers.candidates import Candidates
from crawler.job.inputs import compute_inputs
from crawler.store.analyses import read_analysis, read_previous_candidates
from crawler.store.database import Database
from crawler.store.decisions import read_active_decisions
from crawler.store.norms import read_norms
from crawler.store.page_source import StoredPageSource
from crawler.store.reading import PageRow, page_rows
from crawler.store.sites import Site, find_site
from crawler.system.console import Progress
from crawler.system.workers import Workers

_MAX_LISTED_NAME_COUNT = 12
_STORED_AFTER_ANALYSIS = Placement(None, reason="stored after the site was clustered")


@dataclass(frozen=True)
class SiteResult:
    store: Database
    site: Site
    active_decisions: list[Decision]
    stored_analysis: SiteAnalysis  # without the decisions
    rows: list[PageRow]
    placements: list[Placement]  # aligned with `rows`

    @cached_property
    def analysis(self) -> SiteAnalysis:
        """The analysis with the user's decisions applied."""
        return self.stored_analysis.apply_decisions(self.active_decisions)

    @cached_property
    def decisions(self) -> list[Decision]:
        """The active decisions, each followed by its copies for the clusters that inherited it."""
        return self.stored_analysis.route_decisions(self.active_decisions)

    @cached_property
    def inapplicable_decisions(self) -> dict[Decision, str]:
        """Each active decision that has no effect, with the reason."""
        analysis, decisions = self.stored_analysis, self.active_decisions
        marks = find_unmatched_marks(analysis, decisions, self.open_pages(), self.placements)
        return marks | find_inapplicable_decisions(analysis, decisions)

    def find_cluster(self, id_or_name: str) -> Cluster:
        """Return the cluster with `id_or_name`, in any letter case, or raise PagekinError."""
        clusters, folded = self.analysis.clusters, id_or_name.casefold()
        matches = [cluster for cluster in clusters if cluster.id == id_or_name]
        matches += [cluster for cluster in clusters if cluster.name == id_or_name]
        matches += [c for c in clusters if folded in (c.id, c.name.casefold())]
        if matches:
            return matches[0]
        names = [cluster.name for cluster in clusters[:_MAX_LISTED_NAME_COUNT]]
        listed = ", ".join(names + ["..."] * (len(clusters) > len(names))) or "none"
        raise PagekinError(f"{self.site.name} has no cluster {id_or_name}. It has: {listed}")

    def get_page_indices(self, cluster_id: str | None) -> list[int]:
        """Return the indices into `rows` of a cluster's pages; for None, of unclustered ones."""
        return self._page_indices.get(cluster_id, [])

    def open_pages(
        self, workers: Workers | None = None, progress: Progress | None = None
    ) -> StoredPageSource:
        return StoredPageSource(self.store, self.rows, workers, progress)

    def build_candidates(self) -> Candidates:
        return Candidates.from_clusters(
            self.site.name, self.analysis.clusters, self.analysis.wrappers
        )

    def read_previous_candidates(self) -> Candidates | None:
        """Return the candidates from before the site's pages last changed, if they have."""
        return read_previous_candidates(self.store, self.site)

    def build_cleaner(self, cluster_id: str | None, **options: Any) -> Cleaner:
        """Return the cleaner for a cluster's pages; for None, for the site's unclustered ones."""
        marks = [d for d in self.decisions if isinstance(d, MarkBlock)]
        profiles, site_type = self.analysis.profiles, self.analysis.site_type.name
        options.setdefault("site_type", site_type)
        options.setdefault("norm", self._norms.get(options["site_type"]))
        return Cleaner(
            profiles.get(cluster_id) or profiles.get(None),
            {m.block: m.mark for scope in (None, cluster_id) for m in marks if m.cluster == scope},
            **options,
        )

    @cached_property
    def _norms(self) -> dict[str, Norm]:
        return dict(read_norms(self.store))

    @cached_property
    def _page_indices(self) -> dict[str | None, list[int]]:
        indices: dict[str | None, list[int]] = {}
        for index, placement in enumerate(self.placements):
            indices.setdefault(placement.cluster, []).append(index)
        return indices


def load_site_result(
    store: Database,
    site: Site,
    workers: Workers | None = None,
    progress: Progress | None = None,
    *,
    from_scratch: bool = False,
) -> SiteResult:
    """Return the result of `site`, updating its analysis first if that is stale."""
    # The revision is read before the pages, so one that a crawl adds meanwhile is noticed later.
    site = find_site(store, site.name) or site
    decisions = read_active_decisions(store, site.id)
    stored, rows = read_analysis(store, site.id), page_rows(store, site.id)
    if from_scratch or not stored.analysis or stored.inputs != compute_inputs(site, decisions):
        from crawler.job.update import AnalysisJob, update_site_analysis

        pages = StoredPageSource(store, rows, workers, progress)
        job = AnalysisJob(site, pages, decisions, stored, progress or Progress())
        stored = update_site_analysis(job, from_scratch=from_scratch)
    assert stored.analysis
    placements = [stored.placements.get(row.id, _STORED_AFTER_ANALYSIS) for row in rows]
    return SiteResult(store, site, decisions, stored.analysis, rows, placements)
