"""Worker pools: in-process, local processes or a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import chain, islice
from typing import TypeVar

from clustering.errors import PagekinError
from crawler.system.signals import list_termination_signals

Task = TypeVar("Task")
Result = TypeVar("Result")

# Enough to keep a worker busy while the caller writes, and few enough to bound memory.
_QUEUED_TASKS_PER_WORKER = 4
_DASK_CONNECT_TIMEOUT_SECONDS = 4


class WorkerDiedError(PagekinError):
    """A task killed its worker process, and did so again when it was retried in isolation."""


class Workers:
    """Runs module-level functions on picklable tasks. This base class uses the calling process."""

    count = 1
    is_parallel = False

    def submit(self, function: Callable[[Task], Result], task: Task) -> Future[Result]:
        future: Future[Result] = Future()
        _resolve_future(future, lambda: function(task))
        return future

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield the result for each of `tasks` in order, with bounded read-ahead."""
        tasks = iter(tasks)
        first = list(islice(tasks, 2))
        if len(first) <= 1:  # one task is faster without a worker
            yield from map(function, first)
        else:
            yield from (
                future.result() for _, future in self.iter_futures(function, chain(first, tasks))
            )

    def iter_futures(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[tuple[Task, Future[Result]]]:
        """Like `map`, but yield each task with its future, so that the caller handles errors."""
        pending: deque[tuple[Task, Future[Result]]] = deque()
        for task in tasks:
            pending.append((task, self.submit(function, task)))
            while pending and (
                pending[0][1].done() or len(pending) > self.count * _QUEUED_TASKS_PER_WORKER
            ):
                yield pending.popleft()
        yield from pending

    def close(self) -> None:
        """Stop immediately and discard unfinished tasks."""


class LocalWorkers(Workers):
    """Processes on this machine. The tasks of a worker that dies are retried."""

    is_parallel = True

    def __init__(self, count: int) -> None:
        self.count = count
        self._lock = threading.Lock()
        self._closed = False
        self._retry_thread = ThreadPoolExecutor(1)
        self._retry_pool: ProcessPoolExecutor | None = None
        # Workers are killed on `close`, so their temporary files are removed from here.
        self._temporary_directory = tempfile.TemporaryDirectory(
            prefix="pagekin-", ignore_cleanup_errors=True
        )
        # Forking saves each worker its imports, but is safe only while there is one thread.
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        self._pool = self._create_pool(count, "fork" if can_fork else "spawn")
        if can_fork:
            self._pool.submit(int)

    def submit(self, function: Callable[[Task], Result], task: Task) -> Future[Result]:
        with self._lock:
            try:
                attempt = self._pool.submit(function, task)
            except BrokenExecutor:
                self._pool = self._create_pool(self.count, "spawn")
                attempt = self._pool.submit(function, task)
        future: Future[Result] = Future()

        def forward_result(completed: Future[Result]) -> None:
            if self._closed:
                future.cancel()
            elif isinstance(completed.exception(), BrokenExecutor):
                self._retry_thread.submit(
                    _resolve_future, future, lambda: self._retry_in_isolation(function, task)
                )
            else:
                _resolve_future(future, completed.result)

        attempt.add_done_callback(forward_result)
        return future

    def _retry_in_isolation(self, function: Callable[[Task], Result], task: Task) -> Result:
        """Run one task at a time, so that a second crash identifies the task that causes it."""
        self._retry_pool = self._retry_pool or self._create_pool(1, "spawn")
        try:
            return self._retry_pool.submit(function, task).result()
        except BrokenExecutor:
            self._retry_pool = None
            raise WorkerDiedError("a worker process died twice: is memory running out?") from None

    def close(self) -> None:
        self._closed = True
        self._retry_thread.shutdown(wait=False, cancel_futures=True)
        for pool in filter(None, (self._pool, self._retry_pool)):
            for process in list((pool._processes or {}).values()):
                process.kill()
            # A worker killed while it sent a result would leave the pool's thread reading forever.
            with suppress(AttributeError, OSError):
                pool._result_queue._writer.close()  # type: ignore[attr-defined]
            pool.shutdown()
        self._temporary_directory.cleanup()

    def _create_pool(self, process_count: int, start_method: str) -> ProcessPoolExecutor:
        context = multiprocessing.get_context(start_method)
        arguments = (self._temporary_directory.name,)
        return ProcessPoolExecutor(process_count, context, _initialize_worker, arguments)


class DaskWorkers(Workers):
    """A Dask cluster, whose scheduler retries the tasks of a worker that dies."""

    is_parallel = True

    def __init__(self, address: str) -> None:
        try:
            distributed = import_module("distributed")
        except ImportError:
            raise PagekinError("--dask needs the extra: install pagekin[distributed]") from None
        try:
            self._client = distributed.Client(address, timeout=_DASK_CONNECT_TIMEOUT_SECONDS)
        except (OSError, ValueError):
            raise PagekinError(f"no Dask scheduler responds at {address}") from None
        try:
            self._client.wait_for_workers(1, timeout=_DASK_CONNECT_TIMEOUT_SECONDS)
        except TimeoutError:
            self.close()
            raise PagekinError(f"the Dask scheduler at {address} has no workers") from None
        self.count = sum(self._client.nthreads().values())
        self._executor: Executor = self._client.get_executor(pure=False)

    def submit(self, function: Callable[[Task], Result], task: Task) -> Future[Result]:
        return self._executor.submit(function, task)

    def close(self) -> None:
        self._client.close()


def preload_modules(*names: str) -> None:
    """Import `names` once for all workers that are forked later, out of reach of collections."""
    gc.disable()
    try:
        for name in names:
            import_module(name)
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def start_workers(dask: str | None = None, count: int | None = None) -> Iterator[Workers]:
    """Yield the cluster at the scheduler address `dask`, or else `count` local processes.

    Call it after the heavy imports and before any thread starts, so that workers can be forked.
    """
    if dask:
        workers: Workers = DaskWorkers(dask)
    else:
        count = count or get_worker_count()
        workers = LocalWorkers(count) if count > 1 else Workers()
    try:
        yield workers
    finally:
        workers.close()


def get_worker_count() -> int:
    """Return `PAGEKIN_WORKERS`, or else the number of cores that this process may use."""
    if value := os.environ.get("PAGEKIN_WORKERS"):
        if not value.isdecimal():
            raise PagekinError(f"PAGEKIN_WORKERS must be a whole number, not {value!r}")
        return int(value)
    if multiprocessing.current_process().daemon:
        return 1
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _initialize_worker(temporary_directory: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    for signal_number in list_termination_signals():
        if callable(signal.getsignal(signal_number)):  # inherited through fork
            signal.signal(signal_number, signal.SIG_DFL)
    tempfile.tempdir = temporary_directory
    gc.freeze()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _resolve_future(future: Future[Result], compute: Callable[[], Result]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(compute())
        except Exception as error:
            future.set_exception(error)
