"""`drift`: what changed in each site's templates, fields and decisions since earlier wrappers."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from clustering.decisions import AddField, DropField, RenameField
from clustering.wrappers.drift import Change, find_drift
from crawler.exports.candidates import read_candidates
from crawler.job import SiteResult, iter_site_results
from crawler.services.decisions.history import list_decisions
from crawler.store.opening import open_store
from crawler.store.sites import filter_main_sites, select_sites
from crawler.system.console import format_count, log_message, show_progress
from crawler.system.tables import print_table
from crawler.system.workers import start_workers


@dataclass(frozen=True)
class DriftReport:
    changes: list[tuple[str, Change]]  # each with its site's name
    has_baseline: bool  # whether any site had earlier wrappers

    def print_changes(self, *, as_json: bool) -> None:
        """Print the changes as JSON Lines or as a table, and their count on standard error."""
        # In the table, a field's other change replaces the fall in coverage that it explains.
        explained = {
            (s, c.cluster, c.field) for s, c in self.changes if c.change != "coverage fell"
        }
        changes = [
            (site, c)
            for site, c in self.changes
            if as_json or c.change != "coverage fell" or (site, c.cluster, c.field) not in explained
        ]
        if as_json:
            for site, change in changes:
                print(json.dumps({"site": site} | asdict(change), ensure_ascii=False))
        else:
            header = ("site", "cluster", "change", "field", "before", "after", "detail")
            print_table(header, (_format_row(*entry) for entry in changes))
        if changes:
            log_message(f"Drift: {format_count(len(changes), 'change')}.")
        elif self.has_baseline:
            log_message("No drift.")
        else:
            log_message("No drift: no page has changed since the wrappers were made.")


def check_drift(
    db: str, site: str | None, since: Path | None, min_fall: float, dask: str | None = None
) -> DriftReport:
    """Compare each site with the candidates file `since`, or with its previous candidates."""
    pinned = read_candidates(since) if since else None
    changes: list[tuple[str, Change]] = []
    has_baseline = False
    with open_store(db) as store, start_workers(dask) as workers, show_progress() as progress:
        sites = filter_main_sites(select_sites(store, site))
        if pinned and len(sites) > 1:
            sites = select_sites(store, pinned.site)
        for result in iter_site_results(store, sites, workers, progress):
            site_changes = []
            if earlier := pinned or result.read_previous_candidates():
                has_baseline = True
                progress.start_step("Running the earlier wrappers")
                indices = {c.id: result.get_page_indices(c.id) for c in result.analysis.clusters}
                pages = result.open_pages(workers, progress)
                site_changes = find_drift(
                    earlier, result.build_candidates(), pages, indices, min_fall
                )
            site_changes += _iter_decision_changes(result)
            changes += [(result.site.name, change) for change in site_changes]
    return DriftReport(changes, has_baseline)


def _iter_decision_changes(result: SiteResult) -> Iterator[Change]:
    for entry in list_decisions(result):
        if entry.problem:
            decision = entry.decision
            field = decision.field if isinstance(decision, RenameField | DropField) else None
            field = decision.name if isinstance(decision, AddField) else field
            detail = f"{entry.id}: {entry.description}: {entry.problem}"
            yield Change(
                "decision cannot apply", entry.cluster_id, entry.cluster_name, field, 1, 0, detail
            )


def _format_row(site: str, change: Change) -> tuple[str, ...]:
    if change.change == "decision cannot apply":
        figures = ["", ""]
    elif change.change.endswith("template"):
        figures = [format_count(int(count), "page") for count in (change.before, change.after)]
    else:
        figures = [f"{coverage:.0%}" for coverage in (change.before, change.after)]
    return site, change.name, change.change, change.field or "", *figures, change.detail
