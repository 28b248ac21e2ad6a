import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from clustering.cleaning import SITE_TYPES
from clustering.pages import Page
from crawler.cli import run_command
from crawler.cli.clean import site_type_choice
from crawler.demo import demo_pages, serve_demo
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.store.opening import open_store

PAGE = "<title>Kale</title><nav><a href=/>Home</a></nav><p>Sow <a href=may>in May</a>. Größe 5</p>"


def list_demo_pages(template):
    return [item.page for item in demo_pages() if item.template == template]


def parse_rows(result):
    return {row["url"]: row for row in map(json.loads, result.stdout.splitlines())}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Return a function that runs the command in this process, in the test's directory."""
    monkeypatch.setenv("PAGEKIN_WORKERS", "1")
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, fails=False):
        with Path(os.devnull).open() as stdin:
            monkeypatch.setattr("sys.stdin", stdin)
            status = run_command(arguments)
        stdout, stderr = capsys.readouterr()
        assert bool(status) == fails, stderr
        return SimpleNamespace(stdout=stdout, stderr=stderr)

    return invoke


def test_help_lists_the_papers_site_types():
    assert tuple(site_type_choice.choices) == SITE_TYPES


def test_unclustered_store_gives_a_row_for_every_page(run, tmp_path):
    pages = [
        *list_demo_pages("article")[:5],
        Page.from_document("<div id=app></div>", "https://shell.example/"),
    ]
    with open_store(tmp_path / "s.db", create=True) as store:
        import_captures(store, map(Capture, pages))
    result = run("clean", "--db", "s.db", "--format", "jsonl")
    rows = parse_rows(result)
    assert set(rows) == {page.url for page in pages}
    assert rows[pages[0].url]["cluster"]
    assert rows[pages[0].url]["text"].startswith(rows[pages[0].url]["title"])
    assert "cookies" not in result.stdout
    assert "no text" in rows["https://shell.example/"]["note"]
    assert "1 page (https://shell.example/): the page shows no text" in result.stderr


def test_standard_input_is_cleaned_without_creating_a_store(pagekin, tmp_path):
    result = pagekin(
        "clean", "--format", "markdown", "--url", "https://a.example/k?x=1", input=PAGE
    )
    assert result.stdout == "# Kale\n\nSow [in May](https://a.example/may). Größe 5\n"
    assert not list(tmp_path.iterdir())


def test_latin1_file_is_written_in_the_format_of_the_output_suffix(run, tmp_path):
    (tmp_path / "k.html").write_bytes(f"<meta charset=latin1>{PAGE}".encode("latin1"))
    assert run("clean", "k.html").stdout == "Kale\n\nSow in May. Größe 5\n"
    run("clean", "k.html", "--out", "clean.html")
    document = (tmp_path / "clean.html").read_text("utf-8")
    assert "default-src 'none'" in document
    assert "<h1>Kale</h1>" in document
    assert "Home" not in document


def test_url_is_fetched_and_cleaned(run):
    with serve_demo() as url:
        path = list_demo_pages("product")[0].url.split("/", 3)[3]
        text = run("clean", url + path).stdout
    assert "£" in text
    assert "cookies" not in text


def test_local_file_is_compared_with_its_stored_cluster(run, demo_store, tmp_path):
    (tmp_path / "saved.html").write_bytes(list_demo_pages("topic")[0].body)
    assert "of seeds.example, 36 pages" in run("clean", "saved.html").stderr


def test_cluster_is_written_to_a_directory_with_a_file_per_page(run, demo_store, tmp_path):
    run("clean", "--cluster", "product", "--format", "markdown", "--out", "md/")
    files = list((tmp_path / "md" / "seeds.example").glob("*.md"))
    assert len(files) == len(list_demo_pages("product"))
    assert all("| SKU |" in file.read_text("utf-8") for file in files)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.html"], "no such file"),
        (["-"], "standard input is empty"),
        ([], "no store"),
        (["k.html", "--db", "other.db"], "no store"),
        (["k.html", "--out", "k.html"], "is the page to clean"),
        (["deep.html"], "nested more than"),
    ],
)
def test_bad_input_gives_a_one_line_error(run, tmp_path, arguments, message):
    (tmp_path / "k.html").write_text(PAGE, "utf-8")
    (tmp_path / "deep.html").write_text("<html>" + "<div>" * 3000)
    result = run("clean", *arguments, fails=True)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert message in result.stderr


def test_missing_source_does_not_stop_the_others(run, tmp_path):
    (tmp_path / "k.html").write_text(PAGE, "utf-8")
    result = run("clean", "missing.html", "k.html", fails=True)
    assert "Sow in May" in result.stdout
    assert "missing.html" in result.stderr


def test_mark_applies_to_the_cluster_until_undone(run, demo_store):
    first, other = (page.url for page in list_demo_pages("product")[:2])
    table = json.loads(run("blocks", first, "--json").stdout)
    related = next(block for block in table["blocks"] if block["category"] == "related")
    assert (related["verdict"], related["counts"]["links"]) == ("cut", 3)
    assert table["counts"]["links"] == sum(
        b["counts"]["links"] for b in table["blocks"] if b["top_level"]
    )
    assert "no block" in run("blocks", first, "--keep", "nonsense", fails=True).stderr
    assert "marked by you" in run("blocks", first, "--keep", related["key"]).stdout
    assert "Others also bought" in run("clean", other).stdout
    run("undo")
    assert "Others also bought" not in run("clean", other).stdout


def test_norms_are_listed_without_a_store(run):
    assert "22-296" in run("norms").stdout


def test_site_type_is_set_and_its_norm_saved_and_reset(run, demo_store, tmp_path):
    assert "declare a product" in run("norms").stdout
    lines = run("norms", "--set-type", "ordinary", "--save").stdout.splitlines()
    assert any("ordinary" in line and "you set it" in line for line in lines)
    assert lines[-1].endswith("saved")
    (tmp_path / "k.html").write_text(f"<div>{'<p>Text' * 90}</div><div>{'<a href=/>Link</a>' * 99}")
    assert "Link" not in run("clean", "k.html", "--method", "norms").stdout
    run("norms", "--reset")
    assert "Link" in run("clean", "k.html", "--method", "norms").stdout
