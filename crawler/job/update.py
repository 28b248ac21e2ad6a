"""Update a site's stored analysis, with no more work than its changes require."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from clustering.analysis.incremental import (
    UNRECOGNIZED,
    add_pages,
    may_contain_new_template,
    update_examples,
)
from clustering.analysis.result import SiteAnalysis
from clustering.decisions import Decision
from clustering.results import Placement
from clustering.wrappers.candidates import Candidates
from crawler.job.inputs import compute_inputs
from crawler.job.rebuilding import rebuild_page_analyses
from crawler.store.analyses import StoredAnalysis, write_analysis
from crawler.store.page_source import StoredPageSource
from crawler.store.reading import StoredFeatures
from crawler.store.sites import Site
from crawler.system.console import Progress

# New pages join the existing clusters until they are this fraction of the site. A higher value is
# quicker, and diverges further from what a new store would find.
_MAX_GROWTH = 0.05
# A smaller site is clustered from scratch in about a second.
_MIN_INCREMENTAL_PAGE_COUNT = 300

_Update = tuple[SiteAnalysis, Sequence[Placement]]


@dataclass(frozen=True)
class AnalysisJob:
    site: Site
    pages: StoredPageSource
    decisions: Sequence[Decision]
    stored: StoredAnalysis
    progress: Progress


def update_site_analysis(job: AnalysisJob, *, from_scratch: bool = False) -> StoredAnalysis:
    """Bring the analysis of `job.site` up to date, store it and return it."""
    inputs, stored = compute_inputs(job.site, job.decisions), job.stored
    can_extend = not from_scratch and inputs.method == stored.inputs.method
    extended = _extend_analysis(job) if can_extend else None
    analysis, placements = extended or _analyze_from_scratch(job)
    updated = StoredAnalysis(
        replace(inputs, clustered=stored.inputs.clustered if extended else len(placements)),
        stored.names | {cluster.id: cluster.name for cluster in analysis.clusters},
        analysis,
        {row.id: placement for row, placement in zip(job.pages.rows, placements, strict=True)},
    )
    write_analysis(job.pages.store, job.site, updated, stored, _build_drift_baseline(job))
    return updated


def _analyze_from_scratch(job: AnalysisJob) -> _Update:
    from clustering.analysis.site import PreviousAnalysis, analyze_site  # SciPy is slow to import

    pages, stored = job.pages, job.stored
    rebuild_page_analyses(pages, job.site.settings.basis, job.progress)
    old_placements = [stored.placements.get(row.id) for row in pages.rows]
    return analyze_site(
        pages,
        StoredFeatures(pages.store, pages.rows),
        [row.counts for row in pages.rows],
        job.site.settings,
        job.decisions,
        PreviousAnalysis(
            old_placements if stored.placements else (), stored.names, stored.analysis
        ),
        job.progress.start_step,
    )


def _extend_analysis(job: AnalysisJob) -> _Update | None:
    """Return the stored analysis with the new pages and examples, or None if that is unsafe."""
    rows, analysis = job.pages.rows, job.stored.analysis
    placements = dict(job.stored.placements)
    new_indices = [n for n, row in enumerate(rows) if row.revision > job.stored.inputs.revision]
    has_lost_pages = len(placements) + len(new_indices) != len(rows)
    if not analysis or has_lost_pages or any(rows[n].id in placements for n in new_indices):
        return None
    if new_indices:
        max_page_count = (1 + _MAX_GROWTH) * job.stored.inputs.clustered
        if not _MIN_INCREMENTAL_PAGE_COUNT <= len(rows) <= max_page_count:
            return None
        job.progress.start_step("Placing new pages")
        analysis, new_placements = add_pages(analysis, job.pages, new_indices)
        placements |= {rows[n].id: p for n, p in zip(new_indices, new_placements, strict=True)}
        if _may_have_new_template(job, placements):
            return None
    aligned = [placements[row.id] for row in rows]
    return update_examples(analysis, job.pages, aligned, job.decisions), aligned


def _may_have_new_template(job: AnalysisJob, placements: dict[int, Placement]) -> bool:
    rows = [row for row in job.pages.rows if placements[row.id].cluster is None]
    unrecognized = [row for row in rows if placements[row.id] == UNRECOGNIZED]
    unclustered = [row for row in rows if placements[row.id] != UNRECOGNIZED]
    return bool(unrecognized) and may_contain_new_template(
        StoredFeatures(job.pages.store, unrecognized),
        StoredFeatures(job.pages.store, unclustered),
        job.site.settings.min_size,
    )


def _build_drift_baseline(job: AnalysisJob) -> Candidates | None:
    """Return the stored candidates if the site's pages have changed since, else None."""
    if not job.stored.analysis or job.stored.inputs.revision == job.site.revision:
        return None
    analysis = job.stored.analysis.apply_decisions(job.decisions)
    return Candidates.from_clusters(job.site.name, analysis.clusters, analysis.wrappers)
