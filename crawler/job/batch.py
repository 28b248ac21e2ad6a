"""Run a job on many sites: small ones in parallel, and a large one's pages in parallel."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

from clustering.errors import PagekinError
from crawler.failures import SiteFailure, catch_site_failure
from crawler.job.inputs import is_stale
from crawler.job.result import SiteResult, load_site_result
from crawler.store.database import Database
from crawler.store.opening import get_worker_store
from crawler.store.sites import Site
from crawler.system.console import Progress, format_count
from crawler.system.workers import WorkerDiedError, Workers

Result = TypeVar("Result")
SiteWork = Callable[[SiteResult, Workers, Progress], Result]

# A site with more than this fraction of the pages per worker would keep the others waiting.
_LARGE_SITE_FRACTION = 0.5


@dataclass(frozen=True)
class _SiteTask(Generic[Result]):
    address: str = field(repr=False)  # Dask logs a failed task, and this may hold a password
    site: Site
    work: SiteWork[Result]
    from_scratch: bool

    def run(self, store: Database, workers: Workers, progress: Progress) -> Result:
        result = load_site_result(
            store, self.site, workers, progress, from_scratch=self.from_scratch
        )
        return self.work(result, workers, progress)

    def run_in_worker(self) -> Result | SiteFailure:
        store = get_worker_store(self.address)
        return catch_site_failure(self.site.name, partial(self.run, store, Workers(), Progress()))


def map_sites(
    store: Database,
    sites: Sequence[Site],
    work: SiteWork[Result],
    workers: Workers,
    progress: Progress,
    *,
    from_scratch: bool = False,
) -> Iterator[Result | SiteFailure]:
    """Bring each site's analysis up to date, and yield the result of `work` on it, largest first.

    `work` may run in a worker, so it and its result must pickle.
    """
    ordered = sorted(sites, key=lambda site: -site.page_count)
    tasks = [_SiteTask(store.location, site, work, from_scratch) for site in ordered]
    if len(tasks) == 1:
        yield tasks[0].run(store, workers, progress)
        return
    max_small_size = _LARGE_SITE_FRACTION * sum(site.page_count for site in sites) / workers.count
    small_tasks = [
        task for task in tasks if workers.is_parallel and task.site.page_count <= max_small_size
    ]
    for task in tasks[: len(tasks) - len(small_tasks)]:
        yield catch_site_failure(task.site.name, partial(task.run, store, workers, progress))
    progress.start_step("Analysing sites")
    done_count, total_count = 0, sum(task.site.page_count for task in small_tasks)
    for number, (task, future) in enumerate(
        workers.iter_futures(_SiteTask.run_in_worker, small_tasks), 1
    ):
        try:
            yield future.result()
        except WorkerDiedError as error:
            yield SiteFailure(task.site.name, str(error))
        done_count += task.site.page_count
        progress.update(
            done_count, total_count, f"{number:,} of {format_count(len(small_tasks), 'site')}"
        )


def iter_site_results(
    store: Database,
    sites: Sequence[Site],
    workers: Workers | None = None,
    progress: Progress | None = None,
) -> Iterator[SiteResult]:
    """Yield the result of each of `sites`, up to one that fails. Stale ones update in parallel."""
    failures: dict[str, SiteFailure] = {}
    if workers and workers.is_parallel and len(sites) > 1:
        stale = [site for site in sites if is_stale(store, site)]
        if len(stale) > 1:
            outcomes = map_sites(store, stale, _discard_result, workers, progress or Progress())
            failures = {failure.site: failure for failure in outcomes if failure}
    for site in sites:
        if site.name in failures:
            raise PagekinError(str(failures[site.name]))
        yield load_site_result(store, site, workers, progress)


def _discard_result(result: SiteResult, workers: Workers, progress: Progress) -> None:
    pass
