"""`decisions` and `undo`."""

from dataclasses import dataclass

from clustering.decisions import Decision, MergeClusters, RenameCluster, RenameField
from clustering.errors import PagekinError
from crawler.job import SiteResult
from crawler.services.decisions.renames import translate_later_decisions
from crawler.services.session import open_site
from crawler.store.analyses import read_cluster_names
from crawler.store.database import Database
from crawler.store.decisions import read_decision_history, set_decision_undone
from crawler.store.opening import open_store
from crawler.store.sites import Site, select_site


@dataclass(frozen=True)
class DecisionEntry:
    """A stored decision. Its cluster is named as it was when the decision was made."""

    id: int
    made_at: str
    decision: Decision
    description: str
    cluster_id: str
    cluster_name: str
    undone: bool
    problem: str  # why an active decision cannot apply; "" if it applies

    @property
    def state(self) -> str:
        return "undone" if self.undone else self.problem and f"cannot apply: {self.problem}"


def list_site_decisions(db: str, site: str | None) -> tuple[str, list[DecisionEntry]]:
    """Return the name of `site` in the store `db`, and its decisions, oldest first."""
    with open_site(db, site) as session:
        entries = _read_entries(session.store, session.site, {})
        if session.site.page_count and any(not entry.undone for entry in entries):
            entries = list_decisions(session.load_result())
        return session.site.name, entries


def list_decisions(result: SiteResult) -> list[DecisionEntry]:
    """Return the decisions of a site, oldest first, with the reason if one cannot apply."""
    return _read_entries(result.store, result.site, result.inapplicable_decisions)


def _read_entries(
    store: Database, site: Site, problems: dict[Decision, str]
) -> list[DecisionEntry]:
    """Return the decisions of `site`, oldest first, the active ones with their `problems`."""
    names, entries = read_cluster_names(store, site.id), []
    for stored in read_decision_history(store, site.id):
        decision = stored.decision
        cluster_id = getattr(decision, "cluster", None) or ""
        cluster_id = decision.clusters[0] if isinstance(decision, MergeClusters) else cluster_id
        entries.append(
            DecisionEntry(
                stored.id,
                stored.made_at,
                decision,
                decision.describe(names),
                cluster_id,
                names.get(cluster_id, cluster_id),
                stored.undone,
                "" if stored.undone else problems.get(decision, ""),
            )
        )
        if isinstance(decision, RenameCluster) and not stored.undone:
            names[decision.cluster] = decision.name
    return entries


def undo_decision(db: str, site: str | None, decision_id: int | None, *, redo: bool) -> str:
    """Undo or `redo` the decision `decision_id`, or the latest one, and return its description."""
    with open_store(db) as store:
        selected = select_site(store, site)
        entries = {entry.id: entry for entry in _read_entries(store, selected, {})}
        if decision_id is None:
            decision_id = max((e.id for e in entries.values() if e.undone == redo), default=None)
        if decision_id is None:
            raise PagekinError(f"{selected.name} has nothing to {'redo' if redo else 'undo'}")
        set_undone_state(store, selected.id, decision_id, not redo)
    return entries[decision_id].description


def set_undone_state(store: Database, site_id: int, decision_id: int, undone: bool) -> None:
    """Undo or redo `decision_id`. If it renames a field, later decisions follow that field."""
    history = read_decision_history(store, site_id)
    stored = next((entry for entry in history if entry.id == decision_id), None)
    replacements = {}
    if stored and stored.undone != undone and isinstance(stored.decision, RenameField):
        later = (entry for entry in history if entry.id > decision_id)
        replacements = translate_later_decisions(stored.decision, later, is_undo=undone)
    set_decision_undone(store, site_id, decision_id, undone, replacements)
