import asyncio
import csv
import runpy

from web_poet import HttpResponse

from crawler.demo import demo_pages
from tests.clustering.wrappers.shop import build_page, make_text

HOSTILE_LABELS = ("class", "URL", "2 \\ ''' \"\"\" {x}")


def build_labeled_pages():
    def render_rows(number):
        return "".join(
            f"<tr><th>{label}</th><td>{make_text((number, label))}</td></tr>"
            for label in HOSTILE_LABELS
        )

    return [build_page(f"/p/{number}", f"<table>{render_rows(number)}") for number in range(4)]


def load_module(source, path):
    path.write_text(source, encoding="utf-8")
    return runpy.run_path(str(path))


def extract_with_page_object(module, page):
    headers = {"Content-Type": "text/html; charset=utf-8"}
    response = HttpResponse(page.url, page.body, headers=headers)
    return asyncio.run(module["SitePage"](response=response).to_item())


def test_page_objects_give_the_values_of_extract(demo_store, open_export, tmp_path):
    export = open_export()
    module = load_module(export.render_text("web-poet"), tmp_path / "pages.py")
    for template in ("product", "topic"):
        page = next(item.page for item in demo_pages() if item.template == template)
        expected = export.result.build_candidates().extract(page)
        assert extract_with_page_object(module, page) == expected["fields"] | expected["records"]


def test_site_text_stays_text_in_exported_programs(open_export, tmp_path):
    pages = build_labeled_pages()
    export = open_export(pages)
    values = [make_text((0, label)) for label in HOSTILE_LABELS]
    expected = dict(zip(("class_", "url_", "value_2_x"), values, strict=True))
    module = load_module(export.render_text("web-poet"), tmp_path / "pages.py")
    assert extract_with_page_object(module, pages[0]) == expected
    (item_class,) = load_module(export.render_text("spider"), tmp_path / "s.py")["ITEM_CLASSES"]
    assert set(item_class.__annotations__) == set(expected)


def test_samples_are_the_stored_pages_of_each_cluster(pagekin, demo_store, tmp_path):
    pagekin("export", "--format", "samples", "--out", "samples", "--count", "2")
    with (tmp_path / "samples" / "samples.csv").open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    bodies = {item.page.url: item.page.body for item in demo_pages()}
    assert len(rows) == 2 * len({row["cluster"] for row in rows}) > 8
    for row in rows:
        assert (tmp_path / "samples" / row["file"]).read_bytes()[3:] == bodies[row["url"]]
