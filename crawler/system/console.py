"""Messages and progress, on standard error."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

_CONTROL_CHARACTERS = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_LOG_INTERVAL_SECONDS = 5  # between progress lines when standard error is not a terminal


def strip_control_characters(text: str) -> str:
    """Return `text` as one line without terminal escape sequences or direction overrides."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def log_message(message: str) -> None:
    print(strip_control_characters(message), file=sys.stderr, flush=True)


def format_count(count: int, noun: str) -> str:
    """Return `count` with the singular or plural of `noun`.

    >>> format_count(1, "page"), format_count(1200, "page")
    ('1 page', '1,200 pages')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Progress:
    """Reports the progress of a job. This base class reports nothing."""

    def start_step(self, description: str) -> None:
        """Start a step of the job, which has its own estimate of the remaining time."""

    def update(self, completed: float, total: float | None, detail: str = "") -> None:
        """Report `completed` units of the step. `total` may change, and is None if unknown."""


class _LogProgress(Progress):
    def __init__(self) -> None:
        self._logged_at = time.monotonic()
        self.start_step("")

    def start_step(self, description: str) -> None:
        self._description, self._started_at = description, time.monotonic()

    def update(self, completed: float, total: float | None, detail: str = "") -> None:
        now = time.monotonic()
        if now - self._logged_at < _LOG_INTERVAL_SECONDS:
            return
        self._logged_at = now
        parts = [detail] if detail else []
        if total and completed:
            seconds = (now - self._started_at) * max(total - completed, 0) / completed
            parts.append(
                f"{min(completed / total, 1):.0%}, {timedelta(seconds=round(seconds))} left"
            )
        log_message(f"{self._description}: {', '.join(parts)}")


class _BarProgress(Progress):
    def __init__(self) -> None:
        from rich import progress as rich
        from rich.console import Console

        self.display = rich.Progress(
            rich.SpinnerColumn(),
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(bar_width=20),
            rich.TextColumn("{task.fields[detail]}", markup=False),
            rich.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=5,
        )
        self._task = self.display.add_task("", total=None, detail="", visible=False)

    def start_step(self, description: str) -> None:
        self.display.remove_task(self._task)
        description = strip_control_characters(description)
        self._task = self.display.add_task(description, total=None, detail="")

    def update(self, completed: float, total: float | None, detail: str = "") -> None:
        detail = strip_control_characters(detail)
        self.display.update(self._task, completed=completed, total=total, detail=detail)


@contextmanager
def show_progress(*, beside_output: bool = False) -> Iterator[Progress]:
    """Yield a progress bar on a terminal, and otherwise a reporter that logs a line at intervals.

    `beside_output` means that the job prints data; if that goes to a terminal, nothing is shown.
    """
    if beside_output and sys.stdout.isatty():
        yield Progress()
    elif sys.stderr.isatty():
        progress = _BarProgress()
        with progress.display:
            yield progress
    else:
        yield _LogProgress()
