"""Two Dask workers against one, on the template sets as separate sites."""

import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from evaluation.corpus import list_page_sets
from evaluation.speed.inputs import Inputs
from evaluation.speed.timing import Cost, print_result, time_pagekin, time_side_by_side


def benchmark_dask(_: Inputs, rounds: int) -> None:
    with TemporaryDirectory() as name:
        directory = Path(name)
        time_pagekin(
            "import", *(site.warc() for site in list_page_sets("templates")), directory=directory
        )

        def time_report(count: int) -> Cost:
            # A directory for each run: killed workers leave the store's write-ahead log behind.
            with TemporaryDirectory() as run_directory, start_dask_cluster(count) as (address, _):
                shutil.copy(directory / "pagekin.db", run_directory)
                return time_pagekin("report", "--dask", address, directory=Path(run_directory))

        one, two = time_side_by_side(rounds, partial(time_report, 1), partial(time_report, 2))
    result = f"{one.seconds / two.seconds:.2f} x: {two.seconds:.1f} s against {one.seconds:.1f} s"
    print_result("cluster and report, 2 Dask workers against 1", result, "1.6")


@contextmanager
def start_dask_cluster(count: int) -> Iterator[tuple[str, list[subprocess.Popen[bytes]]]]:
    """Start a scheduler and workers on loopback. Yields its address and the workers' processes."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        directory = stack.enter_context(TemporaryDirectory())

        def start_process(role: str, *arguments: str) -> subprocess.Popen[bytes]:
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments]
            command += ["--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(command, cwd=directory, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start_process("scheduler", "--port", str(port))
        options = ("--nthreads", "1", "--no-nanny", "--local-directory", directory)
        workers = [start_process("worker", address, *options) for _ in range(count)]
        with import_module("distributed").Client(address, timeout=120) as client:
            client.wait_for_workers(count, timeout=120)
        yield address, workers
