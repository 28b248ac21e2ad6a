import csv
import json
import os
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from clustering.errors import PagekinError
from clustering.pages import Page
from clustering.schemas.changes import find_changes
from clustering.schemas.snapshots import Snapshot, SnapshotPair
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.job import load_site_result
from crawler.services.changes import ChangeOptions, write_changes
from crawler.services.field_history import write_field_history
from crawler.store.opening import open_store
from crawler.store.sites import select_site

ORIGIN = "https://shop.example"
NAMES = ["Apron", "Bowl", "Candle", "Dish", "Easel", "Flask", "Grater", "Hook"]


def build_product(index, week, path=None, price=None, stock="In stock"):
    name = NAMES[index]
    related = "".join(
        f"<li><a href=/products/{n}><img src=/{n}.jpg>{NAMES[n]}</a></li>"
        for n in ((index + week + step) % 8 for step in (1, 2))
    )
    html = f"""<title>{name} | Shop</title><meta property=og:image content="/{name}.jpg?v={week}">
        <div class=product><h1>{name}</h1><p class=price>£{price or 10 + index}.00</p>
        <p class=stock>{stock}</p><p>SKU: S-{index}</p><button>Add to cart</button>
        <table class=specs><tr><th>Weight</th><td>{index + 1} kg</td></tr>
        <tr><th>Seen</th><td>{100 * week + index} times</td></tr></table>
        <ul class=related>{related}</ul></div>"""
    return Page(f"{ORIGIN}/products/{path or index}", html.encode())


def build_branch(index, week, phone=None):
    html = f"""<title>Branch {NAMES[index]}</title>
        <section class=branch><h2>{NAMES[index]} Street</h2>
        <dl><dt>Phone</dt><dd>0113 496 {phone or 1000 + index}</dd>
        <dt>Counter</dt><dd>{week}{index}7</dd></dl></section>"""
    return Page(f"{ORIGIN}/branches/{index}", html.encode())


def import_week(path, week, pages):
    with open_store(path, create=True) as store:
        captured_at = datetime(2026, 5, 7 * week, tzinfo=UTC)
        import_captures(store, [Capture(page, captured_at) for page in pages])
        load_site_result(store, select_site(store))


@pytest.fixture(autouse=True)
def _use_one_process(monkeypatch):
    monkeypatch.setitem(os.environ, "PAGEKIN_WORKERS", "1")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A store of two weeks. Product 3 moves, 6 is not fetched again, and 7 is new."""
    path = tmp_path_factory.mktemp("shop") / "shop.db"
    pages = [build_product(n, 1) for n in range(7)] + [build_branch(n, 1) for n in range(5)]
    import_week(path, 1, pages)
    pages = [build_product(n, 2) for n in (0, 4, 5, 7)] + [build_branch(n, 2) for n in range(4)]
    pages += [build_product(1, 2, price=8), build_product(2, 2, stock="Out of stock")]
    import_week(path, 2, [*pages, build_product(3, 2, "dish"), build_branch(4, 2, phone=9999)])
    return str(path)


def read_changes(db, capsys, **options):
    write_changes(db, None, ChangeOptions(**options))
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    return {line["url"].removeprefix(ORIGIN): (line["change"], line["fields"]) for line in lines}


def test_only_real_changes_are_reported(shop, capsys):
    changes = read_changes(shop, capsys)
    change, fields = changes.pop("/products/7")
    assert (change, fields["price"]) == ("added", {"old": None, "new": "17.00"})
    moved = {"old": f"{ORIGIN}/products/3", "new": f"{ORIGIN}/products/dish"}
    assert changes == {
        "/branches/4": ("changed", {"phone": {"old": "0113 496 1004", "new": "0113 496 9999"}}),
        "/products/1": ("changed", {"price": {"old": "11.00", "new": "8.00"}}),
        "/products/2": ("changed", {"availability": {"old": "InStock", "new": "OutOfStock"}}),
        "/products/dish": ("changed", {"url": moved}),
    }


def test_volatile_values_are_reported_on_request(shop, capsys):
    fields = read_changes(shop, capsys, includes_volatile=True)["/products/0"][1]
    assert fields["additionalProperties.Seen"] == {"old": "100 times", "new": "200 times"}
    assert len(read_changes(shop, capsys, field_names=["counter"])) == 5


def test_price_change_on_every_page_is_reported_since_a_date(shop, tmp_path, capsys):
    path = str(shutil.copy(shop, tmp_path))
    import_week(path, 3, [build_product(n, 3, price=50 + n) for n in (0, 1, 2, 4, 5, 7)])
    options = {"type_names": ["product"]}
    assert read_changes(path, capsys, **options)["/products/1"][1]["price"]["old"] == "8.00"
    changes = read_changes(path, capsys, since=datetime(2026, 5, 10, tzinfo=UTC), **options)
    assert changes["/products/1"] == ("changed", {"price": {"old": "11.00", "new": "51.00"}})


def test_redesign_alone_changes_no_item(tmp_path, capsys):
    pages = [build_product(n, 1) for n in range(6)]
    import_week(tmp_path / "a.db", 1, pages)
    assert read_changes(str(tmp_path / "a.db"), capsys) == {}
    pages[1] = build_product(1, 1, price=8)
    bodies = (p.body.replace(b"<p", b"<div").replace(b"</p", b"</div") for p in pages)
    bodies = (body.replace(b"class=", b"class=new-") for body in bodies)
    import_week(tmp_path / "a.db", 2, map(lambda p, body: replace(p, body=body), pages, bodies))
    assert read_changes(str(tmp_path / "a.db"), capsys) == {
        "/products/1": ("changed", {"price": {"old": "11.00", "new": "8.00"}})
    }


def test_table_has_a_row_for_each_changed_field(shop, tmp_path):
    write_changes(shop, None, ChangeOptions(field_names=["price"], output_path=tmp_path / "a.csv"))
    assert list(csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())) == [
        ["url", "change", "type", "field", "old", "new"],
        [f"{ORIGIN}/products/1", "changed", "product", "price", "11.00", "8.00"],
        [f"{ORIGIN}/products/7", "added", "product", "price", "", "17.00"],
    ]


def build_snapshot(path, name, sku):
    return Snapshot(path, "product", "product", {"name": name, "sku": sku})


@pytest.mark.parametrize(
    ("added", "kept", "expected"),
    [
        ([], [], [("removed", "/old")]),
        ([("/new", "Renamed", "A")], [], [("changed", "/new")]),
        ([], [("/alias", "Mug", "A")], []),
        ([("/new", "Jug", "A")], [("/cup", "Cup", "A")], [("added", "/new"), ("removed", "/old")]),
    ],
    ids=["removed", "moved and renamed", "still at another URL", "reused SKU"],
)
def test_gone_page_is_followed_by_its_sku(added, kept, expected):
    pairs = [SnapshotPair(old=build_snapshot("/old", "Mug", "A"))]
    pairs += [SnapshotPair(new=build_snapshot(*values)) for values in added]
    changes = find_changes(pairs, [build_snapshot(*values) for values in kept], [])
    assert [(change.change, change.snapshot.url) for change in changes] == expected


def test_history_follows_a_product_to_its_new_url(shop, capsys):
    write_field_history(shop, None, ["price"], f"{ORIGIN}/products/dish", None, "jsonl")
    rows = [list(json.loads(line).values()) for line in capsys.readouterr().out.splitlines()]
    assert rows == [
        [f"{ORIGIN}/products/3", "2026-05-07T00:00:00Z", "S-3", "13.00"],
        [f"{ORIGIN}/products/dish", "2026-05-14T00:00:00Z", "S-3", "13.00"],
    ]


def test_history_of_an_unknown_field_names_the_nearest(shop):
    with pytest.raises(PagekinError, match="Nearest: price"):
        write_field_history(shop, None, ["prize"], None, None, None)
