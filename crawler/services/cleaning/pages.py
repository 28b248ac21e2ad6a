"""Clean URLs and files, and write the outcomes of any cleaning job."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from clustering.cleaning import Cleaner
from clustering.errors import PagekinError
from clustering.pages import Page
from crawler.failures import SiteFailure
from crawler.items import SkippedUrl
from crawler.services.cleaning.formats import Output, clean_page, write_directory, write_stream
from crawler.services.cleaning.references import NO_REFERENCES, ReferenceFinder
from crawler.services.sources import read_source
from crawler.system.batches import iter_batches
from crawler.system.console import format_count, log_message
from crawler.system.files import open_atomic
from crawler.system.workers import Workers

# What a job yields in place of an output: an entry that is no page, or a part that failed.
Outcome = Output | SkippedUrl | SiteFailure


class _Task(NamedTuple):
    page: Page
    cleaner: Cleaner
    cluster_id: str | None


def clean_sources(
    sources: Sequence[str],
    url: str | None,
    finder: ReferenceFinder,
    output_format: str,
    workers: Workers,
    *,
    fetch: bool,
) -> Iterator[Outcome]:
    """Yield an outcome for each page of `sources`. Unless `fetch`, a stored URL is not fetched."""
    entries = _iter_entries(sources, url, finder, fetch)
    batches = iter_batches(
        (entry, len(entry.page.body) if isinstance(entry, _Task) else 0) for entry in entries
    )
    for outcomes in workers.map(partial(_clean_batch, output_format), batches):
        for outcome in outcomes:
            if isinstance(outcome, SiteFailure) and len(sources) == 1:
                raise PagekinError(outcome.reason)
            yield outcome


def _clean_batch(
    output_format: str, entries: list[_Task | SkippedUrl | SiteFailure]
) -> list[Outcome]:
    return [
        clean_page(*entry, output_format) if isinstance(entry, _Task) else entry
        for entry in entries
    ]


def _iter_entries(
    sources: Sequence[str], url: str | None, finder: ReferenceFinder, fetch: bool
) -> Iterator[_Task | SkippedUrl | SiteFailure]:
    logged_descriptions, lone_count = set(), 0
    for source in sources:
        try:
            for page in read_source(source, url, None if fetch else finder.read_stored_page):
                if isinstance(page, SkippedUrl):
                    yield page
                    continue
                references = finder.find_references(page)
                cluster, description = references.cluster, references.description
                if cluster and description not in logged_descriptions:
                    logged_descriptions.add(description)
                    log_message(f"The page is {description}")
                lone_count += description == NO_REFERENCES
                yield _Task(page, references.cleaner, cluster.id if cluster else None)
        except PagekinError as error:
            prefix = f"{source}: " if len(sources) > 1 else ""
            yield SiteFailure(source, str(error).removeprefix(prefix))
    if lone_count > len(sources):
        log_message(
            "Each page was cleaned alone. To compare them, `pagekin import` the pages, then clean."
        )


@dataclass
class _Problems:
    """The notes and failures of a job, collected while its outputs are written."""

    note_counts: Counter[str] = field(default_factory=Counter)
    example_urls: dict[str, str] = field(default_factory=dict)
    failures: list[SiteFailure] = field(default_factory=list)

    def filter_outputs(self, outcomes: Iterable[Outcome]) -> Iterator[Output]:
        for outcome in outcomes:
            if isinstance(outcome, SiteFailure):
                self.failures.append(outcome)
                continue
            if note := outcome.note if isinstance(outcome, Output) else outcome.reason:
                self.note_counts[note] += 1
                self.example_urls.setdefault(note, outcome.url)
            if isinstance(outcome, Output):
                yield outcome

    def log_notes(self, *, is_single_page: bool) -> None:
        for note, count in self.note_counts.most_common():
            url = self.example_urls[note]
            example = f", such as {url}" if count > 1 else f" ({url})"
            prefix = "Note" if is_single_page else f"{format_count(count, 'page')}{example}"
            log_message(f"{prefix}: {note}")


def write_outcomes(
    outcomes: Iterable[Outcome], output_format: str, path: Path | None, *, is_directory: bool
) -> None:
    """Write the pages of `outcomes` to `path` or standard output, then log the empty and failed.

    Raises `PagekinError` at the end if a source failed or there was no page.
    """
    problems = _Problems()
    remaining = problems.filter_outputs(outcomes)
    first = list(islice(remaining, 2))
    if len(first) == 1 and first[0].failed:
        raise PagekinError(f"cannot clean {first[0].url or 'the page'}: {first[0].note}")
    outputs, is_multiple = chain(first, remaining), len(first) > 1
    if path and is_directory:
        write_directory(outputs, output_format, path)
    elif path and first:
        with open_atomic(path) as stream:
            write_stream(outputs, output_format, stream, is_multiple=is_multiple)
    else:
        write_stream(outputs, output_format, sys.stdout, is_multiple=is_multiple)
    problems.log_notes(is_single_page=len(first) == 1)
    for failure in problems.failures[:-1]:
        log_message(f"pagekin: {failure}")
    if problems.failures:
        raise PagekinError(str(problems.failures[-1]))
    if not first:
        raise PagekinError("there was no page to clean")
