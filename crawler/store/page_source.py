"""A stored site as a `PageSource`. Workers read the bodies from the store themselves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Generic

from clustering.pages import Argument, Page, Result
from crawler.store.database import Database
from crawler.store.opening import get_worker_store
from crawler.store.reading import PageRow, read_pages
from crawler.system.console import Progress, format_count
from crawler.system.workers import Workers

# A task's overhead equals parsing a few pages, and a large last task leaves other workers idle.
# So each batch is the remaining size divided by this many tasks for each worker.
_TASKS_PER_WORKER = 2
_MAX_TASK_BYTES = 4 * 2**20


@dataclass(frozen=True)
class _PageTask(Generic[Argument, Result]):
    location: str = field(repr=False)  # Dask logs a failed task, and this may hold a password
    page_ids: list[int]
    function: Callable[[list[Page], Argument], Result]
    argument: Argument

    def run(self, store: Database | None = None) -> Result:
        pages = read_pages(store or get_worker_store(self.location), self.page_ids)
        return self.function(pages, self.argument)


class StoredPageSource:
    """The pages of `rows`; a page's index is its index in `rows`."""

    def __init__(
        self,
        store: Database,
        rows: Sequence[PageRow],
        workers: Workers | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.store, self.rows = store, rows
        self.urls = [row.url for row in rows]
        self._workers = workers or Workers()
        self._progress = progress or Progress()

    def run(
        self,
        function: Callable[[list[Page], Argument], Result],
        jobs: Iterable[tuple[Sequence[int], Argument]],
    ) -> Iterator[Result]:
        """Yield `function(pages, argument)` for each (page indices, argument) in `jobs`."""
        tasks = [
            _PageTask(self.store.location, [self.rows[i].id for i in indices], function, argument)
            for indices, argument in jobs
        ]
        if self._workers.is_parallel and len(tasks) > 1:
            results = self._workers.map(_PageTask.run, tasks)
        else:
            results = (task.run(self.store) for task in tasks)
        completed, total = 0, sum(len(task.page_ids) for task in tasks)
        for task, result in zip(tasks, results, strict=True):
            completed += len(task.page_ids)
            detail = f"{completed:,} of {format_count(total, 'page')}"
            self._progress.update(completed, total, detail)
            yield result

    def split_batches(self, indices: Iterable[int]) -> list[list[int]]:
        """Return `indices` in batches of decreasing size that do not split a pack."""
        ordered = sorted(indices)
        remaining_bytes = sum(self.rows[index].size for index in ordered)
        task_count = self._workers.count * _TASKS_PER_WORKER
        batches: list[list[int]] = []
        capacity = 0.0
        for _, group in groupby(ordered, lambda index: self.rows[index].pack_id):
            if capacity <= 0:
                batches.append([])
                capacity = min(remaining_bytes / task_count, _MAX_TASK_BYTES)
            pack_indices = list(group)
            batches[-1] += pack_indices
            size = sum(self.rows[index].size for index in pack_indices)
            capacity, remaining_bytes = capacity - size, remaining_bytes - size
        return batches
