"""Read the snapshots of a stored site's past and present page versions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from clustering.schemas.snapshots import (
    SnapshotBatch,
    SnapshotPair,
    VersionPair,
    read_snapshot_batch,
)
from clustering.wrappers.candidates import Candidates
from clustering.wrappers.model import to_spec
from crawler.job import SiteResult
from crawler.store.database import iter_chunks
from crawler.store.history import Observation, read_observed_pages
from crawler.system.console import Progress, log_message
from crawler.system.workers import Workers

# An old and a new observation. None, like one of a page that was gone, stands for no version.
ObservationPair = tuple[Observation | None, Observation | None]

_PAIRS_PER_BATCH = 48


@dataclass(frozen=True)
class SiteHistory:
    result: SiteResult
    workers: Workers
    progress: Progress
    has_all_fields: bool = False

    def read_snapshots(self, pairs: Sequence[ObservationPair]) -> Iterator[SnapshotPair]:
        """Yield the snapshots of each of `pairs`. A pair that cannot be compared is reported."""
        batches = self.workers.map(read_snapshot_batch, self._iter_batches(pairs))
        snapshots = (snapshot for batch in batches for snapshot in batch)
        for index, ((old, new), snapshot) in enumerate(zip(pairs, snapshots, strict=True)):
            self.progress.update(index, len(pairs))
            if snapshot.error and (observation := new or old):
                log_message(f"Skipped {observation.url}: {snapshot.error}")
            yield snapshot

    def _iter_batches(self, pairs: Sequence[ObservationPair]) -> Iterator[SnapshotBatch]:
        result = self.result
        current_specs = _list_specs(result.build_candidates())
        previous_specs = _list_specs(result.read_previous_candidates())
        cluster_ids = {
            (row.id, row.digest): placement.cluster
            for row, placement in zip(result.rows, result.placements, strict=True)
        }
        for chunk in iter_chunks(pairs, _PAIRS_PER_BATCH):
            observations = [o for pair in chunk for o in pair if o and o.digest is not None]
            pages = dict(
                zip(observations, read_observed_pages(result.store, observations), strict=True)
            )
            versions = [
                VersionPair(
                    pages.get(old) if old else None,
                    pages.get(new) if new else None,
                    cluster_ids.get((new.page_id, new.digest or 0)) if new else None,
                )
                for old, new in chunk
            ]
            yield SnapshotBatch(versions, current_specs, previous_specs, self.has_all_fields)


def _list_specs(candidates: Candidates | None) -> list[dict[str, object]]:
    return list(to_spec(candidates.candidates + candidates.other_clusters)) if candidates else []
