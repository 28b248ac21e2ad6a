"""The `export` use case: a site's wrappers as files that work without pagekin."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from clustering.errors import PagekinError
from clustering.redaction import Redactor
from clustering.wrappers import Candidate, Candidates
from crawler.exports.candidates import narrow_candidates, redact_candidate, redact_candidates
from crawler.exports.page_objects import render_page_objects
from crawler.exports.project import write_project
from crawler.exports.samples import read_samples, write_samples
from crawler.exports.spider import SpiderDefinition, define_spider, render_spider
from crawler.job import SiteResult, load_site_result
from crawler.job.secrets import build_redactor
from crawler.services.selection import FieldSelection
from crawler.store.opening import open_store
from crawler.store.sites import select_site
from crawler.system.console import show_progress
from crawler.system.workers import Workers, start_workers


@dataclass(frozen=True)
class SiteExport:
    """Exports the clusters and fields of `selection`, without secrets."""

    result: SiteResult
    selection: FieldSelection
    workers: Workers | None = None

    def render_text(self, format_name: str) -> str:
        """Return the one file of the format "spider", "web-poet" or "candidates"."""
        if format_name == "spider":
            return render_spider(self.spider)
        if format_name == "web-poet":
            return render_page_objects(self._candidates, self._selected)
        return self._candidates.to_json().decode()

    def write_samples(self, directory: Path, count: int) -> int:
        """Write `count` pages of each cluster to `directory`, and return their total."""
        samples = read_samples(self.result, self._selected, count, self._redactor)
        return write_samples(samples, directory)

    def write_project(self, directory: Path, sample_count: int) -> list[Path]:
        """Write a Scrapy project to `directory`, and return the backups of edited files."""
        samples = {}
        for sample in read_samples(self.result, self._selected, sample_count, self._redactor):
            item = self._candidates.extract(sample.html, sample.url)
            if item and item["cluster"] == sample.candidate.cluster:
                samples[f"{sample.stem}-{sample.number}"] = sample.html, item
        return write_project(self.spider, samples, directory)

    @cached_property
    def spider(self) -> SpiderDefinition:
        return define_spider(
            self._candidates,
            self._selected,
            self.result.open_pages(self.workers),
            [placement.cluster for placement in self.result.placements],
            self._redactor,
            is_narrowed=bool(self.selection.clusters or self.selection.fields),
        )

    @cached_property
    def _redactor(self) -> Redactor:
        return build_redactor(self.result)

    @cached_property
    def _selected(self) -> list[Candidate]:
        candidates = self.selection.select_candidates(self.result)
        self.selection.validate_names()
        if not candidates:
            site_name = self.result.site.name
            raise PagekinError(f"{site_name} has no good cluster yet: store more of its pages")
        return [redact_candidate(candidate, self._redactor) for candidate in candidates]

    @cached_property
    def _candidates(self) -> Candidates:
        candidates = redact_candidates(self.result.build_candidates(), self._redactor)
        return narrow_candidates(candidates, self._selected)


@contextmanager
def open_site_export(
    db: str, site_name: str | None, selection: FieldSelection
) -> Iterator[SiteExport]:
    """Yield the export of the site `site_name`, or of the only site, of the store `db`."""
    with open_store(db) as store, start_workers(None) as workers:
        with show_progress() as progress:
            result = load_site_result(store, select_site(store, site_name), workers, progress)
        yield SiteExport(result, selection, workers)
