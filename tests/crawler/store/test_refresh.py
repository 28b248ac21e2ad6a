"""History and the interstitial check, through the commands."""

import os
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from click.testing import CliRunner

from crawler.cli import pagekin as root_command
from crawler.store.history import list_runs, read_page_changes
from crawler.store.interstitials import InterstitialError
from crawler.store.opening import open_store
from crawler.store.sites import select_site
from tests.crawler.store.test_interstitials import render_login, render_product

PAGE_COUNT = 6


def invoke_command(*arguments):
    result = CliRunner().invoke(root_command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def write_site(directory, render, modified_at, indices=range(PAGE_COUNT)):
    for index in indices:
        (path := directory / f"{index}.html").write_bytes(render(index))
        os.utime(path, (modified_at, modified_at))


@pytest.fixture
def site_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("PAGEKIN_WORKERS", "1")
    monkeypatch.chdir(tmp_path)
    (directory := tmp_path / "site").mkdir()
    write_site(directory, render_product, modified_at=1000)
    return directory


@pytest.fixture
def page_urls(site_directory):
    handler = partial(SimpleHTTPRequestHandler, directory=site_directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield [f"http://127.0.0.1:{server.server_port}/{index}.html" for index in range(PAGE_COUNT)]
        server.shutdown()


def test_refresh_after_login_page_completes_the_same_run(site_directory, page_urls):
    crawl_arguments = ("crawl", *page_urls, "--delay", "0", "--refresh")
    invoke_command(*crawl_arguments)
    write_site(site_directory, render_login, modified_at=2000, indices=range(3))
    with pytest.raises(InterstitialError):
        invoke_command(*crawl_arguments)

    write_site(site_directory, render_product, modified_at=3000, indices=[0])
    write_site(site_directory, partial(render_product, price=99), modified_at=3000, indices=[1])
    (site_directory / "2.html").unlink()
    invoke_command(*crawl_arguments)
    with open_store("pagekin.db") as store:
        site_id = select_site(store).id
        first_run, second_run = list_runs(store, site_id)
        changes = read_page_changes(store, site_id, first_run)
    statuses = {change.new.url: change.status for change in changes}
    assert second_run.finished_at
    assert [statuses[url] for url in page_urls] == ["unchanged", "changed", "gone"] + 3 * [
        "unchanged"
    ]


@pytest.mark.parametrize("command", ["import", "run"])
def test_accept_identical_overrides_the_check(site_directory, command):
    invoke_command("import", site_directory)
    write_site(site_directory, render_login, modified_at=2000)
    with pytest.raises(InterstitialError):
        invoke_command(command, site_directory)
    invoke_command(command, site_directory, "--accept-identical")
    with open_store("pagekin.db") as store:
        site_id = select_site(store).id
        changes = read_page_changes(store, site_id, list_runs(store, site_id)[0])
    assert [change.status for change in changes] == ["changed"] * PAGE_COUNT
