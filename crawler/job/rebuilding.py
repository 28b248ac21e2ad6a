"""Analyze stored pages again, when the code or the choice of features has changed."""

from clustering.analysis.page import PageAnalysis, analyze_tree, get_analysis_version
from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.settings import Basis
from crawler.ingest.analyzer import AnalysisTask, run_analysis_tasks
from crawler.store.page_source import StoredPageSource
from crawler.store.writing import replace_page_analyses
from crawler.system.console import Progress


def rebuild_page_analyses(pages: StoredPageSource, basis: Basis | None, progress: Progress) -> None:
    """Replace the stored analysis of each of `pages` whose version is not that of `basis`."""
    version = get_analysis_version(basis)
    batches = pages.split_batches(n for n, row in enumerate(pages.rows) if row.made_with != version)
    if not batches:
        return
    progress.start_step("Rebuilding features")
    results = pages.run(_analyze_pages, ((batch, basis) for batch in batches))
    for batch, analyses in zip(batches, results, strict=True):
        rows = (pages.rows[index] for index in batch)
        replace_page_analyses(pages.store, list(zip(rows, analyses, strict=True)))


def _analyze_pages(pages: list[Page], basis: Basis | None) -> list[PageAnalysis]:
    """Return each page's analysis. A page that fails counts as empty, so the job continues."""
    outcomes = run_analysis_tasks([AnalysisTask(page, basis) for page in pages])
    return [
        outcome.analysis or analyze_tree(parse_page(Page("", b"")), basis) for outcome in outcomes
    ]
