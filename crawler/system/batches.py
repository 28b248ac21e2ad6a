"""Group pages into batches, which are the unit of a worker's task and of the store's packs."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

# Larger packs compress better, and make reading a single page slower.
BATCH_BYTES = 2**20
BATCH_PAGES = 64


def iter_batches(sized_items: Iterable[tuple[Item, int]]) -> Iterator[list[Item]]:
    """Yield lists of items that fill one batch each. `sized_items` are (item, body size) pairs."""
    batch: list[Item] = []
    batch_size = 0
    for item, size in sized_items:
        batch.append(item)
        batch_size += size
        if batch_size >= BATCH_BYTES or len(batch) == BATCH_PAGES:
            yield batch
            batch, batch_size = [], 0
    if batch:
        yield batch
