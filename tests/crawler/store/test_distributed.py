"""Dask, PostgreSQL and many sites give the results of an uninterrupted local run."""

import csv
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import pytest

from crawler.demo import serve_demo
from crawler.store.database import StoreError
from crawler.store.opening import open_store
from crawler.store.sites import list_sites
from evaluation.speed.cluster_workers import start_dask_cluster
from tests.postgresql import PASSWORD, find_free_port

PAGE_COUNT = 142
# Slow enough for a test to intervene while each site is half crawled.
DELAY_OPTIONS = ("--delay", "0.02")


@pytest.fixture(scope="module")
def sites_file(tmp_path_factory):
    with ExitStack() as servers:
        path = tmp_path_factory.mktemp("sites") / "sites.txt"
        path.write_text("\n".join(servers.enter_context(serve_demo()) for _ in range(2)))
        yield path


@pytest.fixture(scope="module")
def expected_results(sites_file):
    wait_for_success(start_command(sites_file.parent, "run", sites_file, "--delay", "0"))
    return read_results(sites_file.parent)


def start_command(directory, *arguments):
    command = [sys.executable, "-m", "crawler", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, cwd=directory, encoding="utf-8", **pipes)


def wait_for_success(process):
    output = process.communicate(timeout=240)[0]
    assert process.returncode == 0, output
    assert PASSWORD not in output
    return output


def read_results(directory):
    results = {}
    for site in directory.glob("pagekin-out/*/"):
        with (site / "pages.csv").open(encoding="utf-8-sig") as table:
            rows = [(row["url"], row["cluster"], row["name"]) for row in csv.DictReader(table)]
        results[site.name] = rows, (site / "candidates.json").read_text()
    assert [len(rows) for rows, _ in results.values()] == [PAGE_COUNT, PAGE_COUNT]
    return results


def wait_until_half_crawled(address, process):
    while True:
        assert process.poll() is None, process.communicate()[0]
        with suppress(StoreError), open_store(address) as store:
            counts = [site.page_count for site in list_sites(store)]
            if len(counts) == 2 and min(counts):
                assert min(counts) < PAGE_COUNT
                return
        time.sleep(0.05)


def test_site_of_killed_dask_worker_is_resumed(sites_file, expected_results, postgresql, tmp_path):
    url = postgresql.new_database()
    with start_dask_cluster(2) as (scheduler, workers):
        run = start_command(
            tmp_path, "run", sites_file, *DELAY_OPTIONS, "--db", url, "--dask", scheduler
        )
        wait_until_half_crawled(url, run)
        workers[0].kill()
        workers[0].wait()
        wait_for_success(run)
    assert read_results(tmp_path) == expected_results


def test_job_survives_database_restart(sites_file, expected_results, postgresql, tmp_path):
    url = postgresql.new_database()
    with start_dask_cluster(2) as (scheduler, _):
        run = start_command(
            tmp_path, "run", sites_file, *DELAY_OPTIONS, "--db", url, "--dask", scheduler
        )
        wait_until_half_crawled(url, run)
        postgresql.stop()
        time.sleep(2)
        postgresql.start()
        wait_for_success(run)
    assert read_results(tmp_path) == expected_results


def test_dask_output_equals_local_output(pagekin, demo_store):
    commands = [("cluster", "--from-scratch"), ("extract",), ("clean", "--format", "jsonl")]
    local = [pagekin(*command).stdout for command in commands]
    with start_dask_cluster(2) as (scheduler, _):
        assert [pagekin(*command, "--dask", scheduler).stdout for command in commands] == local


def test_concurrent_runs_crawl_each_site_once(sites_file, expected_results, tmp_path):
    first = start_command(tmp_path, "crawl", sites_file, *DELAY_OPTIONS)
    wait_until_half_crawled(tmp_path / "pagekin.db", first)
    second = wait_for_success(start_command(tmp_path, "run", sites_file, *DELAY_OPTIONS))
    wait_for_success(first)
    assert second.count("none new") == 2
    assert read_results(tmp_path) == expected_results


def test_failed_site_does_not_stop_others(pagekin, sites_file, tmp_path):
    unreachable_site = f"127.0.0.1:{find_free_port()}"
    process = pagekin("run", f"http://{unreachable_site}/", sites_file, "--delay", 0, fails=True)
    assert f"1 of 3 sites failed. {unreachable_site}" in process.stderr.splitlines()[-1]
    assert all(site in process.stdout for site in (unreachable_site, "index.html"))
    assert unreachable_site in (tmp_path / "pagekin-out" / "index.html").read_text()
    assert len(read_results(tmp_path)) == 2


def test_unreachable_scheduler_gives_one_line(pagekin, demo_store):
    address = f"tcp://127.0.0.1:{find_free_port()}"
    process = pagekin("cluster", "--dask", address, fails=True)
    assert process.stderr == f"pagekin: no Dask scheduler responds at {address}\n"


@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("distributed", ["--dask", "tcp://127.0.0.1:1"]),
        ("psycopg", ["--db", "postgresql://127.0.0.1:1/pages"]),
    ],
)
def test_missing_extra_is_named(pagekin, demo_store, tmp_path, module, options):
    (tmp_path / f"{module}.py").write_text("raise ImportError")
    [line] = pagekin("cluster", *options, fails=True).stderr.splitlines()
    assert "pagekin[distributed]" in line
