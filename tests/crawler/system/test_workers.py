import os
import signal
from pathlib import Path

import pytest

from clustering.errors import PagekinError
from clustering.pages import Page
from crawler.ingest.analyzer import AnalysisTask, collect_analysis_results, run_analysis_tasks
from crawler.system.workers import LocalWorkers, WorkerDiedError, get_worker_count


@pytest.fixture
def workers():
    pool = LocalWorkers(2)
    yield pool
    pool.close()


def square_and_crash_once(task):
    number, marker = task
    if number == 7 and not Path(marker).exists():
        Path(marker).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return number * number


def crash_on_poison_url(page, *_):
    if "poison" in page.url:
        os.kill(os.getpid(), signal.SIGKILL)


def test_tasks_of_crashed_worker_are_retried(workers, tmp_path):
    tasks = [(number, tmp_path / "died") for number in range(40)]
    assert list(workers.map(square_and_crash_once, tasks)) == [n * n for n in range(40)]
    assert (tmp_path / "died").exists()


def test_task_that_always_crashes_raises(workers):
    with pytest.raises(WorkerDiedError):
        workers.submit(crash_on_poison_url, Page("poison", b"")).result()


def test_only_page_that_crashes_parser_is_skipped(workers):
    tasks = [
        AnalysisTask(Page(url, b"<p>a"), scanner=crash_on_poison_url)
        for url in ("a", "poison", "b")
    ]
    results = collect_analysis_results(tasks, workers.submit(run_analysis_tasks, tasks), workers)
    assert [result.skip_reason for result in results] == ["", "it crashed the parser", ""]


def test_task_exception_reaches_caller(workers):
    with pytest.raises(ValueError, match="invalid literal"):
        list(workers.map(int, ["1", "x", "3"]))


def test_worker_count_is_read_from_environment(monkeypatch):
    monkeypatch.setenv("PAGEKIN_WORKERS", "5")
    assert get_worker_count() == 5
    monkeypatch.setenv("PAGEKIN_WORKERS", "many")
    with pytest.raises(PagekinError, match="whole number"):
        get_worker_count()
