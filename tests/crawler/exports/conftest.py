from contextlib import ExitStack

import pytest

from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.job import load_site_result
from crawler.services.export import SiteExport
from crawler.services.selection import FieldSelection
from crawler.store.opening import open_store
from crawler.store.sites import select_site


@pytest.fixture
def open_export(tmp_path):
    """Returns the export of the default store, after importing any `pages` into it."""
    with ExitStack() as stack:

        def open_site(pages=(), clusters=(), echoed_secrets=()):
            store = stack.enter_context(open_store(tmp_path / "pagekin.db", create=True))
            if captures := [Capture(page, echoed_secrets=echoed_secrets) for page in pages]:
                import_captures(store, captures)
            result = load_site_result(store, select_site(store))
            return SiteExport(result, FieldSelection(clusters, ()))

        yield open_site
