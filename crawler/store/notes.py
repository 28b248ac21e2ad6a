"""Notes: small named JSON values that need no table."""

from typing import TypeVar

import msgspec
from sqlalchemy import Connection, select

from crawler.store.database import Database, upsert_rows
from crawler.store.schema import notes

Value = TypeVar("Value")


def write_note(connection: Connection, name: str, value: object) -> None:
    row = {"name": name, "body": msgspec.json.encode(value).decode()}
    upsert_rows(connection, notes, [row], ["name"])


def read_note(store: Database, name: str, value_type: type[Value]) -> Value | None:
    """Return the note `name` decoded as `value_type`, or None if there is none."""
    rows = store.fetch_rows(select(notes.c.body).where(notes.c.name == name))
    return msgspec.json.decode(rows[0][0], type=value_type) if rows else None
