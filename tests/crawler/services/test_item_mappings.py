import json

import pytest
from click.testing import CliRunner

from clustering import Candidates, PagekinError
from clustering.schemas.registry import ITEM_TYPES
from crawler.cli import pagekin as root_command
from crawler.cli.items import TYPE_NAMES
from tests.clustering.schemas.shops import build_page, build_sale_price, build_summary, get_price


def build_product(number):
    price_html = build_sale_price(number) if number % 4 == 0 else None
    extra_html = (
        f'<p class="origin">Workshop {"ABC"[number % 3]}</p><i>Trade €{5 + number}.00 per month</i>'
    )
    return build_page(number, build_summary(number, price_html, extra_html))


PAGES = [build_product(number) for number in range(12)]


@pytest.fixture
def run_command(stored_site):
    stored_site.serve(PAGES)

    def run(*arguments):
        result = CliRunner().invoke(
            root_command, [*arguments, "--db", stored_site.db], catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result

    return run


def read_items(run_command):
    items = map(json.loads, run_command("items").stdout.splitlines())
    return sorted(items, key=lambda item: int(item["url"].rpartition("/")[2]))


def test_type_option_lists_the_registry():
    assert tuple(ITEM_TYPES) == TYPE_NAMES


def test_candidates_file_gives_the_same_items_as_the_command(run_command, stored_site):
    candidates = Candidates.from_json(stored_site.load_result().build_candidates().to_json())
    items = read_items(run_command)
    assert [item["price"] for item in items] == list(map(get_price, range(12)))
    assert list(map(candidates.extract_item, PAGES)) == items


def test_candidates_file_with_an_invalid_source_is_refused(run_command, stored_site):
    data = json.loads(stored_site.load_result().build_candidates().to_json())
    data["candidates"][0]["item"]["attributes"][0]["sources"] = [{"xpath": "//h1["}]
    with pytest.raises(PagekinError, match="invalid source of name"):
        Candidates.from_json(json.dumps(data))


def test_fields_are_named_after_the_attributes_that_they_hold(run_command, stored_site):
    fields = stored_site.extract_fields(PAGES[4])
    assert (fields["price"], fields["regular_price"], fields["sku"]) == (
        "€24.50",
        "€204.00",
        "LD-104",
    )


def test_example_adds_an_attribute_until_it_is_undone(run_command):
    run_command("field", "add", "brand", "--page", PAGES[1].url, "--value", "Workshop B")
    assert [item["brand"]["name"][-1] for item in read_items(run_command)] == list("ABC" * 4)
    run_command("undo")
    assert "brand" not in read_items(run_command)[1]


def test_example_corrects_an_attribute(run_command):
    run_command("field", "add", "price", "--page", PAGES[1].url, "--css", "div.summary > i")
    assert [item["price"] for item in read_items(run_command)][:3] == ["5.00", "6.00", "7.00"]


def test_retype_replaces_the_detected_type(run_command, stored_site):
    cluster_id = stored_site.get_cluster(PAGES[0]).id
    run_command("retype", cluster_id, "event")
    assert {item["type"] for item in read_items(run_command)} == {"event"}
    assert "gives no items" in run_command("retype", cluster_id, "none").stderr
    assert read_items(run_command) == []


def test_summary_counts_items_and_names_missing_core_attributes(run_command, stored_site):
    stored_site.serve(
        build_page(n, build_summary(n).replace("SKU:", "").replace("LD-", "")) for n in range(12)
    )
    result = run_command("cluster")
    assert "Standard items (`pagekin items`): 12 product" in result.stdout
    assert "have no sku" in result.stderr
