"""Analyze a crawl's pages in the worker pool, in batches."""

import asyncio

from crawler.ingest.analyzer import (
    AnalysisResult,
    AnalysisTask,
    collect_analysis_results,
    run_analysis_tasks,
)
from crawler.system.workers import Workers

# One batch running and one queued keep a worker busy. Pages that arrive meanwhile form the next
# batch, so batches grow exactly when the workers are the bottleneck.
_BATCHES_PER_WORKER = 2
_MAX_BATCH_SIZE = 16


class BatchAnalyzer:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._queue: list[tuple[AnalysisTask, asyncio.Future[AnalysisResult]]] = []
        self._consumers: set[asyncio.Task[None] | None] = set()

    def submit(self, task: AnalysisTask) -> asyncio.Future[AnalysisResult]:
        """Return the future result of `task`."""
        future: asyncio.Future[AnalysisResult] = asyncio.get_running_loop().create_future()
        self._queue.append((task, future))
        if len(self._consumers) < self._workers.count * _BATCHES_PER_WORKER:
            self._consumers.add(asyncio.create_task(self._consume_queue()))
        return future

    async def _consume_queue(self) -> None:
        while batch := self._queue[:_MAX_BATCH_SIZE]:
            del self._queue[:_MAX_BATCH_SIZE]
            try:
                results = await self._run_batch([task for task, _ in batch])
            except Exception as error:
                for _, future in batch:
                    future.set_exception(error)
            else:
                for (_, future), result in zip(batch, results, strict=True):
                    if not future.cancelled():
                        future.set_result(result)
        self._consumers.discard(asyncio.current_task())

    async def _run_batch(self, tasks: list[AnalysisTask]) -> list[AnalysisResult]:
        future = self._workers.submit(run_analysis_tasks, tasks)
        try:
            return await asyncio.wrap_future(future)
        except Exception:  # isolate the page that killed its worker
            return await asyncio.to_thread(collect_analysis_results, tasks, future, self._workers)
