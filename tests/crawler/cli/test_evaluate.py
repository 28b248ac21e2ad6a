import json
from math import log

import pytest
from lxml import etree

from clustering.pages import Page
from crawler.demo import demo_pages
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.store.opening import open_store
from crawler.store.sites import select_site


def write_labels(directory, labels):
    rows = "".join(f"{url},{template}\n" for url, template in labels)
    (directory / "labels.csv").write_text(f"url,template\n{rows}")


@pytest.fixture
def evaluate(pagekin):
    def run(*options):
        process = pagekin("evaluate", "--labels", "labels.csv", "--format", "json", *options)
        return json.loads(process.stdout)

    return run


@pytest.fixture
def labeled_demo(demo_store, tmp_path):
    write_labels(tmp_path, [(demo.page.url, demo.template) for demo in demo_pages()])
    return demo_store


@pytest.fixture
def two_small_sites(tmp_path):
    """On each, two templates of three pages with the same tags, nested the other way round."""
    markup = {
        "a": "<b><i>text</i></b> <script></script>",
        "b": "<i><b>text</b></i><script></script>",
    }
    labels = [
        (f"https://{host}/{name}{number}", name)
        for host in ("one.example", "two.example")
        for name in markup
        for number in range(3)
    ]
    with open_store(tmp_path / "pagekin.db", create=True) as store:
        pages = [Page.from_document(f"<body>{markup[name]}", url) for url, name in labels]
        import_captures(store, map(Capture, pages))
    write_labels(tmp_path, labels)


def test_table_1_has_the_papers_rows_and_one_for_the_default_method(evaluate, labeled_demo):
    *paper, default = evaluate()
    assert [(row["k"], row["l"], row["attr"], row["weight"]) for row in paper] == [
        (0, 0, False, "bool"),
        (1, 0, False, "bool"),
        (0, 1, False, "bool"),
        (0, 0, False, "cnt"),
        (0, 0, False, "tfidf"),
        (2, 0, False, "tfidf"),
        (2, 0, True, "tfidf"),
        ("inf", 0, True, "tfidf"),
    ]
    assert all(row["level_wscore"] <= row["wscore"] for row in paper)
    # The home page is alone of its kind, so no good cluster can hold it.
    assert default["wscore"] == pytest.approx(141 / 142)
    assert default["selection_wscore"] > 0.9


def test_one_row_matches_a_case_computed_by_formula(evaluate, two_small_sites):
    # The tags html, body, b, i, script and text. White space is no text.
    [tags] = evaluate("--site", "one.example", "--weight", "bool")
    assert (tags["dimensions"], tags["wscore"], tags["level_wscore"]) == (6, 0, 0)
    assert tags["entropy"] == pytest.approx(log(2))
    # With parents: html, body and script are shared, and each template has three of its own.
    rows = evaluate("--k", "1")
    assert [row["site"] for row in rows] == ["one.example", "two.example"]
    assert all((row["dimensions"], row["wscore"], row["entropy"]) == (9, 1, 0) for row in rows)
    assert evaluate("--k", "1", "--min-size", "4")[0]["wscore"] == 0


def test_a_sweep_varies_what_is_not_given_and_plots_it(evaluate, two_small_sites, tmp_path):
    rows = evaluate("--site", "two.example", "--sweep", "--l", "0", "--distance", "euclidean")
    assert len({(row["k"], row["attr"], row["weight"]) for row in rows}) == len(rows) == 5 * 2 * 4
    plot = etree.parse(tmp_path / "pagekin-out/two.example/wscore.svg")
    assert len(plot.xpath('//*[local-name()="polyline"][*]')) == len(rows)


def test_the_default_row_ignores_the_sites_own_features(pagekin, evaluate, labeled_demo):
    expected = evaluate()[-1]
    pagekin("cluster", "--k", "0", "--weight", "cnt")
    assert evaluate()[-1] == pytest.approx(expected)
    with open_store(labeled_demo) as store:
        assert select_site(store).settings.weight == "cnt"


def test_pages_and_labels_that_do_not_match_are_counted(pagekin, demo_store, tmp_path):
    write_labels(tmp_path, [("https://seeds.example/", "home"), ("https://seeds.example/x", "x")])
    process = pagekin("evaluate", "--labels", "labels.csv")
    assert "1 label with no stored page" in process.stderr
    assert "141 pages with no label" in process.stderr
    assert "1 labelled page of 1 template" in process.stdout


def test_labels_of_another_site_are_refused_in_one_line(pagekin, demo_store, tmp_path):
    write_labels(tmp_path, [("https://other.example/", "home")])
    [line] = pagekin("evaluate", "--labels", "labels.csv", fails=True).stderr.splitlines()
    assert "no label names a stored page" in line
