"""The inputs of a site's analysis. A stored analysis with other inputs is stale."""

from collections.abc import Sequence

import msgspec
from xxhash import xxh3_64_hexdigest

from clustering.analysis.page import get_analysis_version
from clustering.cleaning import PROFILE_VERSION
from clustering.decisions import AddField, Decision, FieldDecision, GroupingDecision, SetItemType
from clustering.models.loader import hash_models
from clustering.results import TEMPLATES_VERSION
from clustering.wrappers import WRAPPERS_VERSION
from crawler.store.analyses import AnalysisInputs, read_analysis_inputs
from crawler.store.database import Database
from crawler.store.decisions import read_active_decisions
from crawler.store.sites import Site


def is_stale(store: Database, site: Site) -> bool:
    """Return whether the stored analysis of `site` needs an update."""
    inputs = compute_inputs(site, read_active_decisions(store, site.id))
    return read_analysis_inputs(store, site.id) != inputs


def compute_inputs(site: Site, decisions: Sequence[Decision]) -> AnalysisInputs:
    """Return the inputs that an analysis of `site` with the active `decisions` has now."""
    versions = (
        get_analysis_version(site.settings.basis),
        TEMPLATES_VERSION,
        WRAPPERS_VERSION,
        PROFILE_VERSION,
        hash_models(),
    )
    structural = [d for d in decisions if isinstance(d, GroupingDecision | SetItemType)]
    # An example extends the field that the decisions before it leave under its name.
    edits = [decision for decision in decisions if isinstance(decision, FieldDecision)]
    while edits and not isinstance(edits[-1], AddField):
        edits.pop()
    method = _hash_values(versions, site.settings, structural)
    return AnalysisInputs(method, _hash_values(edits), site.revision)


def _hash_values(*values: object) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(values))
