import pytest

from tests.crawler.services.job_board import StoredSite


@pytest.fixture
def stored_site(tmp_path, monkeypatch):
    """An empty site in the default store, analyzed in this process."""
    monkeypatch.setenv("PAGEKIN_WORKERS", "1")
    return StoredSite(tmp_path / "pagekin.db")
