"""The user's decisions. An undone decision is flagged, never deleted."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec
from sqlalchemy import Connection, select

from clustering.decisions import Decision
from clustering.errors import PagekinError
from crawler.store.database import Database
from crawler.store.schema import decisions
from crawler.store.sites import ensure_site_ids
from crawler.store.writing import format_timestamp

_decode_decision = msgspec.json.Decoder(Decision).decode


@dataclass(frozen=True)
class StoredDecision:
    id: int
    decision: Decision
    made_at: str
    undone: bool


def add_decision(store: Database, site: str, decision: Decision) -> int:
    """Store `decision` for the site named `site`, which may be new, and return its id."""

    def insert_row(connection: Connection) -> int:
        row = {
            "site_id": ensure_site_ids(connection, [site])[site],
            "body": msgspec.json.encode(decision).decode(),
            "made_at": format_timestamp(datetime.now(UTC)),
            "undone": False,
        }
        insert = decisions.insert().returning(decisions.c.id)
        return int(connection.execute(insert, row).scalar_one())

    return store.write(insert_row)


def set_decision_undone(
    store: Database,
    site_id: int,
    decision_id: int,
    undone: bool = True,
    replacements: Mapping[int, Decision] | None = None,
) -> None:
    """Flag `decision_id`, and in the same transaction store the `replacements` of other ids."""
    is_selected = (decisions.c.site_id == site_id) & (decisions.c.id == decision_id)
    update = decisions.update().where(is_selected).values(undone=undone)

    def update_rows(connection: Connection) -> int:
        for other_id, decision in (replacements or {}).items():
            body = msgspec.json.encode(decision).decode()
            connection.execute(
                decisions.update().where(decisions.c.id == other_id).values(body=body)
            )
        return connection.execute(update).rowcount

    if not store.write(update_rows):
        raise PagekinError(f"the site has no decision {decision_id}: see `pagekin decisions`")


def read_decision_history(store: Database, site_id: int) -> list[StoredDecision]:
    query = select(decisions).where(decisions.c.site_id == site_id).order_by(decisions.c.id)
    return [
        StoredDecision(r.id, _decode_decision(r.body), r.made_at, r.undone)
        for r in store.fetch_rows(query)
    ]


def read_active_decisions(store: Database, site_id: int) -> list[Decision]:
    return [entry.decision for entry in read_decision_history(store, site_id) if not entry.undone]
