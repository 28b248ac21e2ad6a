import pytest

from clustering.errors import PagekinError
from clustering.pages import Page
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.job import iter_site_results, update
from crawler.store.opening import open_store
from crawler.store.sites import list_sites
from crawler.system.workers import Workers


class InProcessPool(Workers):
    """Accepts tasks as a pool does, and runs them in this process."""

    count, is_parallel = 2, True


def test_failed_site_is_named_and_not_retried(tmp_path, monkeypatch):
    attempts = []

    def raise_error(job, from_scratch):
        attempts.append(job)
        raise ValueError("odd")

    monkeypatch.setattr(update, "update_site_analysis", raise_error)
    with open_store(tmp_path / "p.db", create=True) as store:
        import_captures(
            store, [Capture(Page.from_document("<p>Hi", f"http://{n}.example/")) for n in "ab"]
        )
        with pytest.raises(PagekinError, match=r"a\.example: ValueError: odd"):
            list(iter_site_results(store, list_sites(store), InProcessPool()))
    assert len(attempts) == 2
