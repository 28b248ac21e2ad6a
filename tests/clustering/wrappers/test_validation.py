import json
import pickle
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest
from scrapy.http import HtmlResponse, Response

from clustering.errors import PagekinError
from clustering.pages import Page, PageList
from clustering.results import Cluster
from clustering.wrappers import Candidates
from clustering.wrappers.coverage import classify_pages
from clustering.wrappers.schema import build_json_schema
from clustering.wrappers.validation import WrapperValidator
from tests.clustering.wrappers.shop import (
    build_listing_page,
    build_page,
    build_product_page,
    make_text,
)

PAGES = [build_product_page(n) for n in range(40)] + [build_listing_page(n) for n in range(8)]
GROUPS = {"p": range(40), "l": range(40, 48)}
SCHEMA = Path(__file__).parents[3] / "docs" / "candidates.schema.json"


class CountingPages(PageList):
    reads = 0

    def run(self, work, jobs):
        jobs = list(jobs)
        self.reads += sum(len(indices) for indices, _ in jobs)
        return super().run(work, jobs)


@pytest.fixture(scope="module")
def wrappers():
    return WrapperValidator(PageList(PAGES)).build_wrappers(GROUPS)


@pytest.fixture(scope="module")
def candidates(wrappers):
    clusters = [Cluster(name, name, "content", len(group)) for name, group in GROUPS.items()]
    return Candidates.from_clusters("shop.example", clusters, wrappers)


def test_optional_blocks_are_handled_and_outlier_is_excluded():
    outlier = Page.from_document("<form><input name=q></form>", "https://shop.example/search")
    assert WrapperValidator(PageList([*PAGES[:40], outlier]))([range(41)]) == [list(range(40))]


def test_template_with_no_fields_is_handled():
    pages = [build_page(f"/{n}", "<p>Please sign in</p>") for n in range(5)]
    assert WrapperValidator(PageList(pages))([range(5)]) == [list(range(5))]


def test_validated_groups_are_not_read_again():
    pages = CountingPages(PAGES)
    validator = WrapperValidator(pages)
    validator(list(GROUPS.values()))
    reads = pages.reads
    assert validator.build_wrappers({"p": range(39), "l": GROUPS["l"]})["p"].pages == 39
    assert pages.reads == reads


def test_wrappers_are_independent_of_batching(wrappers):
    class SinglePageBatches(PageList):
        def render_batches(self, indices):
            return [[index] for index in sorted(indices, reverse=True)]

    assert WrapperValidator(SinglePageBatches(PAGES)).build_wrappers(GROUPS) == wrappers


def test_new_pages_are_classified_and_counted_in_the_coverages(wrappers):
    pages = PageList(
        [build_product_page(42), build_listing_page(9), build_page("/x", "<p>Hello</p>")]
    )
    actual, updated = classify_pages(pages, [2, 0, 1], wrappers)
    assert actual == [None, "p", "l"]
    assert next(f.coverage for f in updated["p"].fields if f.name == "weight") == 26 / 41
    assert updated["l"].records[0].rows == 45


def test_superset_of_minimal_template_is_unknown():
    minimal_pages = [build_page(f"/e/{n}", f"<h1>{make_text(n)}</h1>") for n in range(5)]
    wrappers = WrapperValidator(PageList(minimal_pages)).build_wrappers({"bare": range(5)})
    assert classify_pages(PageList([build_listing_page(1)]), [0], wrappers)[0] == [None]


def test_listing_of_complete_items_is_not_classified_as_item():
    def render_entry(n):
        parts = f'<h2 class="name">{make_text(n)}</h2><p class="by">{make_text((n, 1))}</p>'
        return f'<div class="post">{parts}</div>'

    wrappers = WrapperValidator(
        PageList(build_page(f"/e/{n}", render_entry(n)) for n in range(12))
    ).build_wrappers({"e": range(12)})
    pages = PageList(
        [
            build_page("/e/20", render_entry(20)),
            build_page("/all", render_entry(1) + render_entry(2)),
        ]
    )
    assert classify_pages(pages, [0, 1], wrappers)[0] == ["e", None]


def test_banner_wrapper_div_and_tbody_do_not_change_extraction(candidates):
    banner = b'<main><div class="sale"><p class="big">Sale</p></div><div class="layout">'
    changed = replace(
        build_product_page(50),
        body=build_product_page(50)
        .body.replace(b"<main>", banner)
        .replace(b'"facts">', b'"facts"><tbody>'),
    )
    assert candidates.extract(changed) == candidates.extract(build_product_page(50))


def test_loaded_file_extracts_text_bytes_and_scrapy_responses(candidates):
    loaded = pickle.loads(pickle.dumps(Candidates.from_json(candidates.to_json())))
    new = build_product_page(50)
    item = loaded.extract(HtmlResponse(new.url, body=new.body))
    assert (item["cluster"], item["fields"]["upc"]) == ("p", "U50X")
    assert loaded.extract(new.body, new.url) == loaded.extract(new.body.decode(), new.url) == item
    assert loaded.extract(Response(new.url, body=b"GIF89a")) is loaded.classify("") is None
    assert pickle.loads(pickle.dumps(loaded)) == candidates


def test_published_schema_is_current_and_accepts_the_file(candidates):
    schema = json.loads(SCHEMA.read_text(encoding="utf-8"))
    assert schema == json.loads(json.dumps(build_json_schema())), (
        "run: python -m clustering.wrappers.schema"
    )
    jsonschema.validate(json.loads(candidates.to_json()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"site": "x", "candidates": []}, schema)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"format_version": 1', b'"format_version": 2', "upgrade pagekin"),
        (b'"site"', b'"place"', "missing required field"),
        (b'"//h1"', b'"//h1["', "not valid XPath"),
        (b"{", b"", "not a candidates file"),
    ],
)
def test_invalid_candidates_file_raises_with_reason(candidates, old, new, message):
    with pytest.raises(PagekinError, match=message):
        Candidates.from_json(candidates.to_json().replace(old, new))


def test_keys_that_a_later_version_adds_are_ignored(candidates):
    newer_json = candidates.to_json().replace(b'"site"', b'"extra": 1, "site"')
    assert Candidates.from_json(newer_json) == candidates
