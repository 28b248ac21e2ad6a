import json
from dataclasses import replace

from crawler.demo import demo_pages, serve_demo
from tests.clustering.wrappers.shop import (
    build_listing_page,
    build_page,
    build_product_page,
    make_text,
)


def test_classify_continues_after_a_failed_source(invoke, demo_store, tmp_path):
    (tmp_path / "topic.html").write_bytes(
        next(d.page.body for d in demo_pages() if d.template == "topic")
    )
    (tmp_path / "other.html").write_bytes(build_product_page(1).body)
    with serve_demo() as url:
        process = invoke(
            "classify",
            f"{url}seeds/tomato-sungold",
            "gone.html",
            "topic.html",
            "other.html",
            fails=True,
        )
    lines = [line.split("\t") for line in process.stdout.splitlines()]
    assert (lines[0][1], "topic" in lines[1][1], lines[2][0]) == ("product", True, "unknown")
    assert "gone.html: no such file" in process.stderr


def test_classify_needs_no_store_with_candidates_file(invoke, demo_store, tmp_path):
    invoke("export", "--format", "candidates", "--out", "c.json")
    demo_store.unlink()
    (tmp_path / "p.html").write_bytes(
        next(d.page.body for d in demo_pages() if d.template == "product")
    )
    item = json.loads(invoke("classify", "p.html", "--candidates", "c.json", "--json").stdout)
    assert (item["name"], item["fields"]["price"][0]) == ("product", "£")


def test_more_pages_of_same_templates_are_no_drift(invoke, store_pages):
    store_pages(map(build_product_page, range(10)))
    invoke("cluster")
    store_pages(map(build_product_page, range(10, 30)))
    process = invoke("drift")
    assert (process.stdout, process.stderr.strip()) == ("", "No drift.")


def test_drift_reports_new_and_vanished_templates_and_fallen_coverage(invoke, store_pages):
    store_pages(
        [*map(build_product_page, range(12)), *map(build_listing_page, range(5))],
    )
    invoke("export", "--format", "candidates", "--out", "before.json")
    changed = [
        replace(p, body=p.body.replace(b">UPC<", b">Code<"))
        for p in map(build_product_page, range(12))
    ]
    posts = [
        build_page(
            f"/post/{n}",
            f"<article class=post><h2>{make_text(n)}</h2><p>{make_text(n, 40)}</p></article>",
        )
        for n in range(5)
    ]
    store_pages(changed + posts, "later.db")
    process = invoke("drift", "--db", "later.db", "--since", "before.json", "--json", fails=True)
    changes = {
        (c["change"], c["field"], c["before"], c["after"])
        for c in map(json.loads, process.stdout.splitlines())
    }
    assert process.returncode == 3
    assert changes == {
        ("new template", None, 0, 5),
        ("vanished template", None, 5, 0),
        ("coverage fell", "sku", 1, 0),
        ("selector changed", "sku", 1, 1),
    }


def test_drift_compares_with_wrappers_before_last_change(invoke, store_pages):
    store_pages(map(build_product_page, range(12)))
    invoke("cluster")
    later = [
        replace(p, body=p.body.replace(b'class="price"', b'class="cost"').replace(b"Price:", b""))
        for p in map(build_product_page, range(12))
    ]
    store_pages(later)
    assert "new selectors for price" in invoke("cluster").stderr
    [row] = [line for line in invoke("drift", fails=True).stdout.splitlines() if "price" in line]
    assert "selector changed" in row
    assert row.endswith("p.price -> p.cost")


def test_lower_coverage_within_sampling_error_is_no_drift(invoke, store_pages):
    with_weight = [n for n in range(90) if n % 3]
    store_pages(map(build_product_page, with_weight[:8]))
    invoke("cluster")
    store_pages(map(build_product_page, [*with_weight[8:], *range(0, 36, 3)]))
    assert "No drift" in invoke("drift").stderr


def test_added_pages_without_optional_block_are_no_drift(invoke, store_pages):
    store_pages(map(build_product_page, range(45)))
    invoke("cluster")
    store_pages(map(build_product_page, range(45, 270, 3)))
    assert "No drift" in invoke("drift").stderr


def test_classify_skips_unreadable_page_in_directory(invoke, demo_store, tmp_path):
    (tmp_path / "saved").mkdir()
    for number in range(70):
        (tmp_path / "saved" / f"{number}.html").write_text("<div>" * (1 if number else 3000))
    process = invoke("classify", "saved")
    assert len(process.stdout.splitlines()) == 69
    assert "nested more than" in process.stderr
    assert "nested more than" in invoke("classify", "saved/0.html", fails=True).stderr
