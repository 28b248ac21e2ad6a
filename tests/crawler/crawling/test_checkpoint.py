"""Crawls in a subprocess that is interrupted, and their resumption."""

import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from crawler.store.leases import LeaseHeldError
from tests.server import build_catalog, build_page


def start_crawl(site, store_path, *options, **popen_options):
    command = [sys.executable, "-m", "crawler", "crawl", site.url, "--db", store_path]
    command += ["--delay", "0", "--max-pages", "0", "--concurrency", "16", *options]
    return subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, process_group=0, **popen_options
    )


def read_stored_urls(store_path):
    if not store_path.exists():
        return set()
    with closing(sqlite3.connect(store_path)) as connection:
        return {url for (url,) in connection.execute("SELECT url FROM pages")}


def interrupt_crawl(site, store_path, request_count, signal_number, *options):
    """Return the exit status and stderr of a crawl that is signalled at its `request_count`."""
    respond, signal_lock = site.routes["*"], threading.Lock()
    last_index = len(site.log) + request_count

    def signal_and_respond(request):
        if len(site.log) >= last_index and signal_lock.acquire(blocking=False):
            os.killpg(process.pid, signal_number)
        return respond(request)

    site.routes["*"] = signal_and_respond
    with start_crawl(site, store_path, *options) as process:
        stderr = process.communicate(timeout=120)[1]
    site.routes["*"] = respond
    return process.returncode, stderr


def test_sigkill_loses_no_page_and_repeats_few_requests(start_server, run_crawl, store_path):
    site, stored_urls = start_server(build_catalog(500)), set()
    for request_count in (260, 70):
        site.log.clear()
        status, _ = interrupt_crawl(site, store_path, request_count, signal.SIGKILL)
        assert status == -signal.SIGKILL
        requested_urls = {site.url + request.path for request in site.log}
        assert not requested_urls & stored_urls
        assert stored_urls <= (stored_urls := read_stored_urls(store_path))
        assert len(requested_urls - stored_urls) <= 200
    assert stored_urls
    assert len(run_crawl(site).pages) == 525


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_keeps_fetched_pages(start_server, run_crawl, store_path, signal_number):
    site = start_server(build_catalog(100))
    status, stderr = interrupt_crawl(site, store_path, 50, signal_number)
    assert (status, stderr.splitlines()[-1][:8]) == (128 + signal_number, "pagekin:")
    assert "Traceback" not in stderr
    assert read_stored_urls(store_path)
    assert len(run_crawl(site).pages) == 105


def test_killed_refresh_resumes(start_server, run_crawl, store_path):
    site = start_server(build_catalog(260))
    run_crawl(site)
    interrupt_crawl(site, store_path, 240, signal.SIGKILL, "--refresh")
    assert 0 < run_crawl(site, refresh=True).summary.stats.unchanged_count <= 273 - 240 + 200


def test_full_disk_fails_with_one_line_and_loses_nothing(start_server, run_crawl, store_path):
    catalog, generator = build_catalog(200), random.Random(1)
    site = start_server(
        lambda r: (html := catalog(r)) and f"{html}<!--{generator.randbytes(6000).hex()}-->"
    )

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, 700_000))

    with start_crawl(site, store_path, preexec_fn=limit_file_size) as process:
        stderr = process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert "Traceback" not in stderr and "pagekin.db" in stderr.splitlines()[-1]
    assert 0 < len(read_stored_urls(store_path)) < 210
    assert len(run_crawl(site).pages) == 210


def test_lease_rejects_a_second_crawl_but_not_a_reader(
    start_server, run_crawl, store_path, pagekin
):
    requested, released = threading.Event(), threading.Event()

    def respond_when_released(_):
        requested.set()
        released.wait(120)
        return build_page("Slow")

    site = start_server({"/": build_page("Home", "/slow"), "/slow": respond_when_released})
    with start_crawl(site, store_path, "--timeout", "120") as process:
        try:
            assert requested.wait(60)
            with pytest.raises(LeaseHeldError, match="another pagekin is crawling"):
                run_crawl(site)
            assert f"{site.url}/slow\tnot fetched yet" in pagekin("skipped").stdout
        finally:
            released.set()
            process.communicate(timeout=120)
    assert (process.returncode, len(read_stored_urls(store_path))) == (0, 2)
