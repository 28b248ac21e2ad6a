"""Packs: the bodies and features of pages that were stored together, compressed together.

Each column of a pack is one zstd frame of a MessagePack array, with one item for each entry.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec
import zstandard
from sqlalchemy import Connection, bindparam, func, select

from crawler.store.database import StoreError, iter_chunks
from crawler.store.schema import packs, page_versions, pages
from crawler.system.batches import iter_batches

PackColumn = Literal["bodies", "features"]

_COMPRESSION_LEVEL = 3

_REFERRING_TABLES = (pages, page_versions)
_SELECT_COLUMN = {
    column: select(packs.c[column]).where(packs.c.id == bindparam("pack_id"))
    for column in ("bodies", "features")
}
_column_decoder = msgspec.msgpack.Decoder(list[bytes])


@dataclass(frozen=True, slots=True)
class PackEntry:
    body: bytes
    features: bytes


def compress(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(_COMPRESSION_LEVEL, write_checksum=True).compress(data)


def decompress(frame: bytes) -> bytes:
    try:
        return zstandard.decompress(frame)
    except zstandard.ZstdError as error:
        raise StoreError(f"the store is damaged: {error}") from None


def write_entries(connection: Connection, entries: Sequence[PackEntry]) -> list[dict[str, int]]:
    """Write `entries` to new packs. Return the `pack_id` and `slot` values of each."""
    locations = []
    for batch in iter_batches((entry, len(entry.body)) for entry in entries):
        row = {
            "slots": len(batch),
            "bodies": _encode_column([entry.body for entry in batch]),
            "features": _encode_column([entry.features for entry in batch]),
        }
        pack_id = connection.execute(packs.insert().returning(packs.c.id), row).scalar_one()
        locations += [{"pack_id": pack_id, "slot": index} for index in range(len(batch))]
    return locations


def read_pack(connection: Connection, pack_id: int, column: PackColumn) -> list[bytes]:
    frame = connection.execute(_SELECT_COLUMN[column], {"pack_id": pack_id}).scalar_one()
    return _column_decoder.decode(decompress(frame))


class PackReader:
    """Reads single entries of one `column`. It caches the last pack, so read in pack order."""

    def __init__(self, connection: Connection, column: PackColumn) -> None:
        self._connection, self._column = connection, column
        self._pack_id: int | None = None
        self._items: list[bytes] = []

    def read_entry(self, pack_id: int, index: int) -> bytes:
        if pack_id != self._pack_id:
            self._pack_id, self._items = pack_id, read_pack(self._connection, pack_id, self._column)
        return self._items[index]


def replace_features(connection: Connection, pack_id: int, updates: Mapping[int, bytes]) -> None:
    """Replace the features of the entries whose indices are the keys of `updates`."""
    stored = read_pack(connection, pack_id, "features")
    frame = _encode_column([updates.get(index, item) for index, item in enumerate(stored)])
    connection.execute(packs.update().where(packs.c.id == pack_id).values(features=frame))


def reclaim_packs(connection: Connection, pack_ids: Iterable[int]) -> None:
    """Delete the packs of which at most half is referenced, and repack their live entries."""
    current_count, replaced_count = (
        select(func.count()).where(table.c.pack_id == packs.c.id).scalar_subquery()
        for table in _REFERRING_TABLES
    )
    is_sparse = 2 * (current_count + replaced_count) <= packs.c.slots
    for chunk in iter_chunks(sorted(set(pack_ids))):
        query = select(packs.c.id).where(packs.c.id.in_(chunk), is_sparse).with_for_update()
        for pack_id in connection.scalars(query).all():
            _move_live_entries(connection, pack_id)
            connection.execute(packs.delete().where(packs.c.id == pack_id))


def _move_live_entries(connection: Connection, pack_id: int) -> None:
    for table in _REFERRING_TABLES:
        query = select(table.c.id, table.c.slot).where(table.c.pack_id == pack_id)
        if not (rows := connection.execute(query).all()):
            continue
        bodies = read_pack(connection, pack_id, "bodies")
        features = read_pack(connection, pack_id, "features")
        entries = [PackEntry(bodies[row.slot], features[row.slot]) for row in rows]
        locations = write_entries(connection, entries)
        connection.execute(
            table.update().where(table.c.id == bindparam("row_id")),
            [location | {"row_id": row.id} for row, location in zip(rows, locations, strict=True)],
        )


def _encode_column(items: list[bytes]) -> bytes:
    return compress(msgspec.msgpack.encode(items))
