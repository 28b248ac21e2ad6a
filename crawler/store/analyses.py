"""A site's stored analysis and the placement of each page. Both can be recomputed."""

from dataclasses import dataclass, field
from functools import cache

import msgspec
from sqlalchemy import Connection, select

from clustering.analysis.result import SiteAnalysis
from clustering.results import Placement
from clustering.wrappers.candidates import Candidates
from crawler.store.database import Database, iter_chunks, sanitize_text, upsert_rows
from crawler.store.notes import read_note, write_note
from crawler.store.packs import compress, decompress
from crawler.store.schema import analyses, pages, placements, sites
from crawler.store.sites import Site

_PREVIOUS_CANDIDATES_NOTE = "earlier candidates of {}"


@dataclass(frozen=True)
class AnalysisInputs:
    """The inputs of an analysis, which is outdated when they change. The names are stored."""

    method: str = ""  # the versions of the code, the settings, and merges and splits
    examples: str = ""  # the fields that were added by example
    revision: int = 0  # of the site's pages
    # The page count at the last clustering from scratch.
    clustered: int = field(default=0, compare=False)


@dataclass(frozen=True)
class StoredAnalysis:
    inputs: AnalysisInputs
    names: dict[str, str]  # of every cluster id that was ever given
    analysis: SiteAnalysis | None  # None if there is none that this version can read
    placements: dict[int, Placement]  # by page id


def read_analysis_inputs(store: Database, site_id: int) -> AnalysisInputs:
    return store.read(lambda connection: _select_inputs(connection, site_id))


def read_cluster_names(store: Database, site_id: int) -> dict[str, str]:
    """Return the first name of each cluster id, including clusters that no longer exist."""
    rows = store.fetch_rows(select(analyses.c.names).where(analyses.c.site_id == site_id))
    return msgspec.json.decode(rows[0][0], type=dict[str, str]) if rows else {}


def read_analysis(store: Database, site_id: int) -> StoredAnalysis:
    """Return the site's analysis and placements from one snapshot; empty ones if it has none."""

    def read(connection: Connection) -> StoredAnalysis:
        row = connection.execute(select(analyses).where(analyses.c.site_id == site_id)).first()
        if row is None:
            return StoredAnalysis(AnalysisInputs(), {}, None, {})
        try:
            analysis = msgspec.msgpack.decode(decompress(row.body), type=SiteAnalysis)
        except msgspec.ValidationError:
            analysis = None
        columns = (placements.c[name] for name in ("cluster", "kind", "reason", "nearest"))
        query = select(pages.c.id, *columns).join(placements).where(pages.c.site_id == site_id)
        get_placement = cache(Placement)  # a cluster's pages all have the same placement
        return StoredAnalysis(
            msgspec.json.decode(row.made_from, type=AnalysisInputs),
            msgspec.json.decode(row.names, type=dict[str, str]),
            analysis,
            {page_id: get_placement(*values) for page_id, *values in connection.execute(query)},
        )

    return store.read(read)


def write_analysis(
    store: Database,
    site: Site,
    new: StoredAnalysis,
    old: StoredAnalysis,
    outdated: Candidates | None,
) -> None:
    """Replace `old` by `new`, writing only changed placements. `outdated` is the drift baseline."""
    row = {
        "site_id": site.id,
        "made_from": msgspec.json.encode(new.inputs).decode(),
        "names": msgspec.json.encode(new.names).decode(),
        "body": compress(msgspec.msgpack.encode(new.analysis)),
    }

    def write(connection: Connection) -> None:
        # Lock the site. If another process has clustered it since `old`, rewrite every placement.
        connection.execute(select(sites.c.id).where(sites.c.id == site.id).with_for_update())
        stored = old.placements if _select_inputs(connection, site.id) == old.inputs else {}
        if not stored:
            page_ids = select(pages.c.id).where(pages.c.site_id == site.id)
            connection.execute(placements.delete().where(placements.c.page_id.in_(page_ids)))
        for removed_ids in iter_chunks(stored.keys() - new.placements.keys()):
            connection.execute(placements.delete().where(placements.c.page_id.in_(removed_ids)))
        changed = (item for item in new.placements.items() if stored.get(item[0]) != item[1])
        for chunk in iter_chunks(changed):
            upsert_rows(
                connection, placements, [_build_placement_row(*item) for item in chunk], ["page_id"]
            )
        upsert_rows(connection, analyses, [row], ["site_id"])
        if outdated:
            write_note(
                connection, _PREVIOUS_CANDIDATES_NOTE.format(site.name), outdated.to_json().decode()
            )

    store.write_derived(write)


def read_previous_candidates(store: Database, site: Site) -> Candidates | None:
    """Return the candidates that `site` had before its pages last changed."""
    text = read_note(store, _PREVIOUS_CANDIDATES_NOTE.format(site.name), str)
    return Candidates.from_json(text) if text else None


def _select_inputs(connection: Connection, site_id: int) -> AnalysisInputs:
    text = connection.scalar(select(analyses.c.made_from).where(analyses.c.site_id == site_id))
    return msgspec.json.decode(text, type=AnalysisInputs) if text else AnalysisInputs()


def _build_placement_row(page_id: int, placement: Placement) -> dict[str, object]:
    return {
        "page_id": page_id,
        "cluster": placement.cluster,
        "kind": placement.kind,
        "reason": sanitize_text(placement.reason),
        "nearest": placement.nearest,
    }
