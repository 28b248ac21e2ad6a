"""Sample pages of each cluster, for other wrapper builders and for an exported project's tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from w3lib.encoding import html_to_unicode

from clustering.redaction import Redactor
from clustering.wrappers import Candidate
from clustering.wrappers.sample.sampling import draw_pool
from crawler.exports.field_tables import assign_file_stems
from crawler.job import SiteResult
from crawler.store.reading import read_pages
from crawler.system.files import open_atomic
from crawler.system.spreadsheet import open_csv_writer

_TYPICAL_PAGE_COUNT = 3


@dataclass(frozen=True)
class SamplePage:
    candidate: Candidate
    stem: str  # the cluster's name, as a file name
    number: int  # within the cluster, from 1
    url: str
    html: str


def read_samples(
    result: SiteResult, candidates: Sequence[Candidate], count: int, redactor: Redactor
) -> Iterator[SamplePage]:
    """Yield `count` redacted pages of each of `candidates`, the most typical first."""
    urls = [row.url for row in result.rows]
    stems = assign_file_stems(candidates)
    for candidate in candidates:
        indices = result.get_page_indices(candidate.cluster)
        typical = [i for i in indices if urls[i] in candidate.samples[:_TYPICAL_PAGE_COUNT]]
        selected = list(dict.fromkeys(typical + draw_pool(indices, urls, count)))[:count]
        pages = read_pages(result.store, [result.rows[index].id for index in selected])
        for number, page in enumerate(pages, 1):
            html = html_to_unicode(page.content_type, page.body, url=page.url)[1]
            url, html = redactor.redact_text(page.url), redactor.redact_html(html)
            yield SamplePage(candidate, stems[candidate.cluster], number, url, html)


def write_samples(samples: Iterator[SamplePage], directory: Path) -> int:
    """Write a subdirectory of `samples` for each cluster, and `samples.csv`. Return their count."""
    page_count = 0
    with open_csv_writer(directory / "samples.csv", ("file", "url", "cluster", "name")) as add_row:
        for sample in samples:
            name = f"{sample.stem}/{sample.number:03}.html"
            # A file has no header to name its encoding, and a byte order mark overrides a meta tag.
            with open_atomic(directory / name, "utf-8-sig") as stream:
                stream.write(sample.html)
            add_row((name, sample.url, sample.candidate.cluster, sample.candidate.name))
            page_count += 1
    return page_count
