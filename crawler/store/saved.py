"""The cleaned pages that the user has saved from the bookmarklet."""

from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import func, select

from crawler.store.database import Database, sanitize_text
from crawler.store.schema import saved_results
from crawler.store.writing import format_timestamp

_EXCERPT_LENGTH = 240


@dataclass(frozen=True)
class SavedResult:
    id: int
    url: str
    title: str
    saved_at: str
    text: str
    html: str = ""


def save_result(store: Database, url: str, title: str, text: str, html: str) -> int:
    """Store a result and return its id. Earlier results for the same `url` stay."""
    values = {"url": url, "title": title, "text": text, "html": html}
    row = {name: sanitize_text(value) for name, value in values.items()}
    row["saved_at"] = format_timestamp(datetime.now(UTC))
    insert = saved_results.insert().returning(saved_results.c.id)
    return store.write(lambda connection: int(connection.execute(insert, row).scalar_one()))


def list_results(store: Database, max_count: int, before: int | None = None) -> list[SavedResult]:
    """Return the latest results with an id below `before`, each with an excerpt as its text."""
    columns = saved_results.c
    excerpt = func.substr(columns.text, 1, _EXCERPT_LENGTH)
    query = select(columns.id, columns.url, columns.title, columns.saved_at, excerpt)
    if before is not None:
        query = query.where(columns.id < before)
    return [
        SavedResult(*row)
        for row in store.fetch_rows(query.order_by(columns.id.desc()).limit(max_count))
    ]


def read_result(store: Database, result_id: int) -> SavedResult | None:
    rows = store.fetch_rows(select(saved_results).where(saved_results.c.id == result_id))
    return SavedResult(**rows[0]._asdict()) if rows else None


def delete_result(store: Database, result_id: int) -> None:
    delete = saved_results.delete().where(saved_results.c.id == result_id)
    store.write(lambda connection: connection.execute(delete))
