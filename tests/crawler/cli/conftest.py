from subprocess import CompletedProcess

import pytest

from crawler.cli import run_command
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.store.opening import open_store


@pytest.fixture
def invoke(tmp_path, monkeypatch, capsys):
    """Runs a command in this process and in `tmp_path`. It must succeed unless `fails` is set."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PAGEKIN_WORKERS", "1")

    def invoke_command(*arguments, fails=False):
        status = run_command(list(map(str, arguments)))
        process = CompletedProcess(arguments, status, *capsys.readouterr())
        assert bool(status) == fails, process.stderr
        return process

    return invoke_command


@pytest.fixture
def store_pages(tmp_path):
    """Imports pages into a store in `tmp_path`, by default the commands' default store."""

    def import_pages(pages, name="pagekin.db"):
        with open_store(tmp_path / name, create=True) as store:
            import_captures(store, map(Capture, pages))

    return import_pages
