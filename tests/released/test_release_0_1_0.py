"""Files that release 0.1.0 wrote must keep opening whole. Never regenerate those in `0.1.0/`.

`store.db` (revision 0001) has a crawl of the demo site that was interrupted after 91 pages, an
imported directory, every kind of decision and note, and a saved result. `candidates.json`
(version 1) and `extract.jsonl` are that release's outputs for the crawled site.
"""

import csv
import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from sqlalchemy import text

from clustering import Candidates, Page
from crawler.cli import pagekin as root_command
from crawler.demo import demo_pages, serve_demo
from crawler.store.analyses import read_analysis, read_previous_candidates
from crawler.store.decisions import read_decision_history
from crawler.store.history import list_runs, read_page_changes
from crawler.store.opening import open_store
from crawler.store.reading import page_rows, read_pages
from crawler.store.schema import compute_url_key
from crawler.store.sites import select_site
from crawler.store.writing import compute_digest

PORT = 28417
SITE = f"127.0.0.1:{PORT}"
ORIGIN = f"http://{SITE}"
STORED_PAGE_COUNT = 91
ARTICLE_URL = f"{ORIGIN}/journal/2025/02/chilli-in-a-small-garden"
# What cannot be recomputed, by table, in the columns of revision 0001.
USER_DATA_QUERIES = [
    "SELECT id, name, settings, revision FROM sites ORDER BY id",
    "SELECT id, url, url_key, digest, content_type, captured_at, etag FROM pages ORDER BY id",
    "SELECT page_key, url, slot, source, state FROM frontier ORDER BY page_key",
    "SELECT id, site_id, body, made_at FROM decisions ORDER BY id",
    "SELECT id, url, title, text, html, saved_at FROM saved_results",
    "SELECT url, reason FROM skipped ORDER BY url_key",
    "SELECT name, body FROM notes ORDER BY name",
]


def read_released_file(file_name):
    return lzma.decompress((Path(__file__).parent / "0.1.0" / f"{file_name}.xz").read_bytes())


def invoke_command(*arguments):
    result = CliRunner().invoke(root_command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def parse_items(json_lines):
    return {item["url"]: item for item in map(json.loads, json_lines.splitlines())}


@pytest.fixture(autouse=True)
def _use_one_process(monkeypatch, tmp_path):
    monkeypatch.setenv("PAGEKIN_WORKERS", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def released_path(tmp_path):
    path = tmp_path / "pagekin.db"
    path.write_bytes(read_released_file("store.db"))
    return path


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, released_path):
    if request.param == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
        invoke_command("copy", released_path, url)
        return url
    return released_path


def test_store_keeps_all_user_data(location, tmp_path):
    original_path = tmp_path / "original.db"
    original_path.write_bytes(read_released_file("store.db"))
    with closing(sqlite3.connect(original_path)) as original, open_store(location) as store:
        for query in USER_DATA_QUERIES:
            assert store.fetch_rows(text(query)) == original.execute(query).fetchall()
        site = select_site(store, SITE)
        pages = read_pages(store, [row.id for row in page_rows(store, site.id)])
        history = read_decision_history(store, site.id)
        assert len(read_analysis(store, site.id).analysis.clusters) == 8
        assert len(read_previous_candidates(store, site).candidates) > 1
    assert len(pages) == STORED_PAGE_COUNT
    assert ARTICLE_URL in {page.url for page in pages if b"Chilli in a small garden" in page.body}
    assert len({type(entry.decision) for entry in history}) == 8
    assert [entry.undone for entry in history] == [False] * 8 + [True]


def assert_decisions_apply(location):
    options = ("--db", location, "--site", SITE)
    items = parse_items(invoke_command("extract", *options))
    expected_items = parse_items(read_released_file("extract.jsonl").decode())
    assert {url: items[url]["cluster"] for url in expected_items} == {
        url: item["cluster"] for url, item in expected_items.items()
    }
    article = items[ARTICLE_URL]["fields"]
    assert article["published"] == "15 February 2025"
    assert "Windowsill Seeds" in article["shop_name"]
    assert not any("views" in item["fields"] for url, item in items.items() if "/topic/" in url)
    assert "We use cookies" in invoke_command("clean", ARTICLE_URL, *options)
    assert "photo" in invoke_command("norms", *options).partition(SITE)[2].splitlines()[0]


def test_decisions_apply_to_stored_analysis(location):
    assert_decisions_apply(location)


def test_read_only_store_opens_whole_and_stays_unchanged(released_path, tmp_path):
    released_path.chmod(0o444)
    assert_decisions_apply(released_path)
    assert list(tmp_path.iterdir()) == [released_path]
    invoke_command("copy", released_path, "copy.db")
    assert released_path.read_bytes() == read_released_file("store.db")
    with open_store("copy.db") as store:
        assert select_site(store, SITE).page_count == STORED_PAGE_COUNT


def test_migrated_pages_are_the_first_run(location):
    with open_store(location) as store:
        site_id = select_site(store, SITE).id
        [run] = list_runs(store, site_id)
        changes = read_page_changes(store, site_id, run)
    assert (run.kind, len(changes)) == ("crawl", STORED_PAGE_COUNT)


def test_decisions_apply_after_clustering_from_scratch(released_path):
    invoke_command("cluster", "--from-scratch")
    assert_decisions_apply(released_path)
    invoke_command("report", "--site", SITE, "--out", "output")
    [path] = Path("output").rglob("pages.csv")
    names = {row["name"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())}
    assert {"story", "category"} <= names


def test_interrupted_crawl_resumes_without_fetching_stored_pages(location, pagekin):
    with open_store(location) as store:
        rows_before = page_rows(store, select_site(store, SITE).id)
    with serve_demo(PORT) as start_url:
        assert start_url == f"{ORIGIN}/", f"port {PORT} is in use"
        pagekin("crawl", start_url, "--delay", "0", "--db", location)
    with open_store(location) as store:
        rows_after = page_rows(store, select_site(store, SITE).id)
    assert set(rows_before) < set(rows_after)
    assert {row.url for row in rows_after} == {item.page.url for item in demo_pages(ORIGIN)}


def test_candidates_file_extracts_released_values(released_path):
    candidates = Candidates.from_json(read_released_file("candidates.json"))
    expected_items = parse_items(read_released_file("extract.jsonl").decode())
    with open_store(released_path) as store:
        rows = page_rows(store, select_site(store, SITE).id)
        pages = read_pages(store, [row.id for row in rows if row.url in expected_items])
    assert len(pages) == len(expected_items)
    for page in pages:
        item, expected = candidates.extract(page), expected_items[page.url]
        assert (item["cluster"], item["fields"]) == (expected["cluster"], expected["fields"])


def test_url_key_matches_released_value():
    assert compute_url_key("https://a.example/é?x=1").hex() == "5f3760409b7133bd093c5371343cfd32"


def test_page_digest_matches_released_value():
    assert compute_digest(Page("", b"<p>a", "text/html")) == 1409845623563268544
