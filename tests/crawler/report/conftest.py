from itertools import count

import pytest

from clustering.pages import Page
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.job import load_site_result
from crawler.report import write_report
from crawler.store.opening import open_store
from crawler.store.sites import select_site


@pytest.fixture(scope="session")
def write_site_report(tmp_path_factory):
    """Writes the report of some pages (HTML by URL) and skipped URLs, and gives its path."""
    directory, numbers = tmp_path_factory.mktemp("reports"), count()

    def write(pages, skipped=()):
        path = directory / f"{next(numbers)}.html"
        captures = [Capture(Page.from_document(html, url)) for url, html in pages.items()]
        with open_store(path.with_suffix(".db"), create=True) as store:
            import_captures(store, [*captures, *skipped])
            write_report(load_site_result(store, select_site(store)), path)
        return path

    return write
