"""Analyze crawled and imported pages in worker processes, with one parse for each page."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from clustering.analysis.page import PageAnalysis, analyze_tree
from clustering.dom.parser import Element, parse_page
from clustering.errors import PageError
from clustering.pages import Page
from clustering.settings import Basis
from crawler.system.workers import WorkerDiedError, Workers

PageScanner = Callable[[Page, Element, PageAnalysis], Any]


@dataclass(frozen=True, slots=True)
class AnalysisTask:
    """A page to analyze. `scanner` reuses the parsed tree, for example to extract links."""

    page: Page
    basis: Basis | None = None
    scanner: PageScanner | None = None


@dataclass(frozen=True, slots=True)
class AnalysisResult:
    analysis: PageAnalysis | None
    skip_reason: str = ""  # set if `analysis` is None
    scan: Any = None  # what the task's scanner returned


def run_analysis_tasks(tasks: Sequence[AnalysisTask]) -> list[AnalysisResult]:
    """Return a result for each of `tasks`. An error becomes that page's `skip_reason`."""
    return [_run_analysis_task(task) for task in tasks]


def collect_analysis_results(
    tasks: Sequence[AnalysisTask], future: Future[list[AnalysisResult]], workers: Workers
) -> list[AnalysisResult]:
    """Return the result of `future`. If its worker died, retry `tasks` singly to find the cause."""
    try:
        return future.result()
    except WorkerDiedError:
        if len(tasks) == 1:
            return [AnalysisResult(None, "it crashed the parser")]
    results = []
    for task in tasks:
        retry = workers.submit(run_analysis_tasks, [task])
        results += collect_analysis_results([task], retry, workers)
    return results


def _run_analysis_task(task: AnalysisTask) -> AnalysisResult:
    try:
        root = parse_page(task.page)
        analysis = analyze_tree(root, task.basis)
        scan = task.scanner(task.page, root, analysis) if task.scanner else None
    except PageError as error:
        return AnalysisResult(None, str(error))
    except Exception as error:  # one bad page never stops a job
        return AnalysisResult(None, f"could not be analyzed ({type(error).__name__})")
    return AnalysisResult(analysis, scan=scan)
