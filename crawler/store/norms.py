"""Norms that were measured on the stored pages. They override the paper's."""

from collections.abc import Mapping

from clustering.cleaning.norms import Norm
from crawler.store.database import Database
from crawler.store.notes import read_note, write_note

_NOTE_NAME = "norms"


def read_norms(store: Database) -> dict[str, Norm]:
    """Return the saved norms by site type. A missing type has the paper's norm."""
    return read_note(store, _NOTE_NAME, dict[str, Norm]) or {}


def write_norms(store: Database, norms: Mapping[str, Norm]) -> None:
    store.write(lambda connection: write_note(connection, _NOTE_NAME, dict(norms)))
