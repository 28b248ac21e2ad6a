"""Time whole processes, start-up included."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from clustering.errors import PagekinError

PAGEKIN = os.environ.get("PAGEKIN") or str(Path(sys.executable).with_name("pagekin"))
# The command of another version, for the benchmark that compares two.
BASELINE_PAGEKIN = os.environ.get("PAGEKIN_BASELINE")


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float  # of wall time
    megabytes: float  # the peak of the largest process


def time_command(*command: object, directory: Path | None = None) -> Cost:
    """Return the cost of running `command` in `directory`. Raises if it fails."""
    with tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=directory, stdout=subprocess.DEVNULL, stderr=stderr
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            stderr.seek(0)
            last_line = stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise PagekinError(f"`{' '.join(map(str, command))}` failed: {last_line}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def time_pagekin(*arguments: object, directory: Path | None = None, command: str = PAGEKIN) -> Cost:
    """Return the cost of the pagekin `command`. Without `directory` it runs on a new store."""
    with tempfile.TemporaryDirectory() as empty_directory:
        return time_command(command, *arguments, directory=directory or Path(empty_directory))


def time_python(*arguments: object, directory: Path | None = None) -> Cost:
    return time_command(sys.executable, *arguments, directory=directory)


def read_module_timings(module: str, *arguments: object) -> dict[str, float]:
    """Run `module`, which times its own calls, and return the seconds that it prints as JSON."""
    output = subprocess.check_output([sys.executable, "-m", module, *map(str, arguments)])
    return dict(json.loads(output))


def time_bare_parse(warc: Path) -> Cost:
    return time_python("-m", "evaluation.speed.bare_parse", warc)


def time_side_by_side(rounds: int, *jobs: Callable[[], Cost]) -> list[Cost]:
    """Run `jobs` in turn for `rounds`, and return each one's median time and peak memory."""
    costs = [[job() for job in jobs] for _ in range(rounds)]
    return [
        Cost(median(cost.seconds for cost in runs), max(cost.megabytes for cost in runs))
        for runs in zip(*costs, strict=True)
    ]


def print_result(job: str, result: str, target: str = "") -> None:
    print(f"{job:46} {result}{f'   (target: {target})' if target else ''}", flush=True)


def print_ratio(job: str, cost: Cost, bare_cost: Cost, target: float) -> None:
    times = f"{cost.seconds:.2f} s against {bare_cost.seconds:.2f} s, {cost.megabytes:.0f} MB"
    print_result(
        job,
        f"{cost.seconds / bare_cost.seconds:.2f} x a bare parse: {times}",
        f"at most {target}",
    )
