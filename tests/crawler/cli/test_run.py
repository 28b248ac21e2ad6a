import csv
import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from crawler import cli
from crawler.cli.commands import COMMANDS
from crawler.demo import demo_pages
from evaluation.metrics import compute_agreement
from tests.postgresql import find_free_port

DOCS = Path(__file__).parents[3] / "docs"


def read_page_table(directory):
    [path] = directory.glob("*/*/pages.csv")
    with path.open(encoding="utf-8-sig", newline="") as rows:
        return list(csv.DictReader(rows))


def dump_store(store):
    with closing(sqlite3.connect(store)) as connection:
        return list(connection.iterdump())


def save_pages(tmp_path, pages):
    directory = tmp_path / "saved"
    directory.mkdir()
    for number, html in enumerate(pages):
        (directory / f"{number}.html").write_text(html)
    return directory


def test_demo_finds_templates_of_its_site(pagekin, tmp_path):
    process = pagekin("demo")
    rows = read_page_table(tmp_path)
    origin = re.match(r"http://[^/]+", rows[0]["url"])[0]
    expected_templates = {demo.page.url: demo.template for demo in demo_pages(origin)}
    assert {row["url"] for row in rows} == expected_templates.keys()
    clusters = [row["cluster"] or None for row in rows]
    assert compute_agreement([expected_templates[row["url"]] for row in rows], clusters).ari > 0.95
    report = tmp_path / process.stdout.rpartition("Report: ")[2].strip()
    candidates = json.loads(report.with_name("candidates.json").read_text())["candidates"]
    assert "price" in [field["name"] for field in candidates[0]["fields"]]
    assert all(candidate["name"] in report.read_text() for candidate in candidates)
    assert all(candidate["name"] in process.stdout for candidate in candidates)


@pytest.mark.parametrize("count", [1, 2])
def test_site_with_too_few_pages_gets_explanation(invoke, tmp_path, count):
    process = invoke("run", save_pages(tmp_path, [f"<h1>Page {n}" for n in range(count)]))
    assert "too few for a template" in process.stdout
    assert [row["cluster"] for row in read_page_table(tmp_path)] == [""] * count


def test_identical_pages_form_one_cluster_with_a_row_each(invoke, tmp_path):
    invoke("run", save_pages(tmp_path, ["<h1>Same</h1><p>The same text.</p>"] * 5))
    clusters = [row["cluster"] for row in read_page_table(tmp_path)]
    assert clusters[0]
    assert clusters == [clusters[0]] * 5


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("missing.warc", "missing.warc"),
        ("empty.warc", "empty.warc"),
        ("nothing", "nothing"),
        ("http://127.0.0.1:{port}/", "refused"),
    ],
)
def test_invalid_source_gives_one_line_and_changes_no_store(
    pagekin, demo_store, tmp_path, source, cause
):
    (tmp_path / "empty.warc").touch()
    (tmp_path / "nothing").mkdir()
    before = dump_store(demo_store)
    for store in (demo_store, "new.db"):
        process = pagekin("run", source.format(port=find_free_port()), "--db", store, fails=True)
        [line] = process.stderr.splitlines()
        assert cause in line
    assert dump_store(demo_store) == before
    assert not (tmp_path / "new.db").exists()


def test_file_that_is_no_store_is_not_modified(invoke, tmp_path):
    (tmp_path / "notes.db").write_text("my notes " * 100)
    process = invoke("run", save_pages(tmp_path, ["<p>a"]), "--db", "notes.db", fails=True)
    assert process.stderr == "pagekin: notes.db is not a pagekin store\n"
    assert (tmp_path / "notes.db").read_text() == "my notes " * 100


def test_second_site_adds_index_of_both(invoke, demo_store, tmp_path):
    invoke("report")
    invoke("run", save_pages(tmp_path, ["<p>a"]), "--base-url", "https://second.example/")
    index = (tmp_path / "pagekin-out" / "index.html").read_text()
    assert all(f"{site}.example/report.html" in index for site in ("seeds", "second"))


def test_decision_is_listed_undone_and_redone(invoke, demo_store):
    invoke("rename", "product", "packet")
    assert "rename product to packet" in invoke("decisions").stdout
    invoke("undo")
    assert "packet" not in invoke("cluster").stdout
    assert "nothing to undo" in invoke("undo", fails=True).stderr
    invoke("undo", "--redo")
    assert "packet" in invoke("cluster").stdout


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "crawler", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not re.findall(r"\| +(scrapy|numpy|sqlalchemy|lxml|flask|rich)$", imports, re.MULTILINE)


def test_every_command_is_documented():
    listed = re.findall(r"^\| `([a-z-]+)", (DOCS / "commands.md").read_text(), re.MULTILINE)
    assert set(COMMANDS) <= set(listed)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_loads_and_has_help(name):
    assert f"pagekin {name} " in CliRunner().invoke(cli.pagekin, [name, "--help"]).output


def test_mistyped_command_gets_suggestion(invoke):
    assert "Did you mean `import`?" in invoke("improt", fails=True).stderr
