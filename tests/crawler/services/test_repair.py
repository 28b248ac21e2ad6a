"""Published fields after a redesign, and what `drift` says about them."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustering.analysis.state import ClusterState
from clustering.pages import Page
from crawler.services.decisions.fields import add_field
from crawler.services.drift import check_drift
from evaluation.repair import count_outcomes, publish_pages, redesign_page
from tests.clustering.wrappers.shop import build_listing_page, build_product_page, make_text
from tests.crawler.services.job_board import build_job, get_phone, get_salary, replace_text

JOBS = [build_job(number) for number in range(8)]
PRODUCTS = [build_product_page(number) for number in range(8)]


def substitute(pages, pattern, replacement):
    return [Page.from_document(re.sub(pattern, replacement, p.body.decode()), p.url) for p in pages]


def list_changes(site):
    report = check_drift(site.db, None, None, 0.1)
    return {(change.change, change.field) for _, change in report.changes}


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_any_redesign_keeps_every_value_under_its_name(seed):
    outcomes = count_outcomes(publish_pages(PRODUCTS, ClusterState()), PRODUCTS, seed)
    assert outcomes.keys() == {"right"}


def test_added_field_is_repaired_when_markup_and_all_values_change(stored_site):
    stored_site.serve(JOBS)
    add_field(stored_site.db, None, "salary", JOBS[0].url, value=get_salary(0))
    stored_site.serve(redesign_page(page, 1) for page in replace_text(JOBS, ("£9", "£19")))
    assert stored_site.extract_fields(JOBS[1])["salary"] == "£1907.00"
    assert ("selector changed", "salary") in list_changes(stored_site)


def test_removed_field_is_marked_missing_and_returns_with_its_markup(stored_site):
    stored_site.serve(JOBS)
    name = stored_site.find_field_name(JOBS[1], get_salary(1))
    add_field(stored_site.db, None, "salary", JOBS[0].url, value=get_salary(0))
    stored_site.serve(redesign_page(p, 1) for p in substitute(JOBS, '<span class="pay">.*', ""))
    missing = {field.name for field in stored_site.get_wrapper(JOBS[0]).fields if field.missing}
    assert missing == {name, "salary"}
    assert stored_site.extract_fields(JOBS[1])[name] is None
    expected = {("field vanished", name), ("decision cannot apply", "salary")}
    assert expected <= list_changes(stored_site)
    stored_site.serve(JOBS)
    assert stored_site.extract_fields(JOBS[1])["salary"] == get_salary(1)


def test_removed_field_is_not_bound_to_a_similar_value_that_was_there_before(stored_site):
    def build_pages(*prices):
        markup = "".join(
            f'<p><b>Rate</b> <i class="{name}">£{{0}}{end}</i></p>' for name, end in prices
        )
        return [build_job(n, markup.format(n + 1)) for n in range(8)]

    stored_site.serve(build_pages(("day", "0"), ("week", "55")))
    add_field(stored_site.db, None, "fee", JOBS[0].url, css="i.day")
    stored_site.serve(redesign_page(page, 1) for page in build_pages(("week", "55")))
    assert stored_site.extract_fields(JOBS[3])["fee"] is None


def test_positional_selector_does_not_read_its_neighbor_after_a_shift(stored_site):
    def build_pages(*getters):
        return [
            build_job(n, "<ul>" + "".join(f"<li>{get(n)}</li>" for get in getters) + "</ul>")
            for n in range(8)
        ]

    getters = ("A-{}".format, "{} km".format, "{} h".format)
    stored_site.serve(build_pages(*getters))
    add_field(stored_site.db, None, "distance", JOBS[0].url, xpath="//ul/li[2]")
    stored_site.serve(build_pages("{} days".format, *getters))
    assert stored_site.extract_fields(JOBS[3])["distance"] == "3 km"
    stored_site.serve(build_pages("{} days".format, getters[0], getters[2]))
    assert stored_site.extract_fields(JOBS[3])["distance"] is None


def test_price_is_not_bound_to_its_struck_out_old_value(stored_site):
    stored_site.serve(JOBS)
    name = stored_site.find_field_name(JOBS[1], get_salary(1))
    sale = r'<del class="was">£9\1</del><b class="now">£8\1</b>'
    stored_site.serve(substitute(JOBS, '<span class="pay">£9(.*?)</span>', sale))
    assert stored_site.extract_fields(JOBS[1])[name] in ("£807.00", None)


def test_attribute_field_is_not_bound_to_the_text_of_its_element(stored_site):
    pages = [build_job(n, f'<p data-grade="{make_text(n + 9, 1)}">{n} votes</p>') for n in range(8)]
    stored_site.serve(pages)
    add_field(stored_site.db, None, "grade", JOBS[0].url, xpath="//p/@data-grade")
    stored_site.serve(substitute(pages, r'data-grade="\w+">\d votes', lambda m: f">{m[0][12:19]}"))
    assert stored_site.extract_fields(JOBS[3])["grade"] is None


def test_field_keeps_its_name_when_its_label_changes(stored_site):
    stored_site.serve(PRODUCTS)
    expected_name = stored_site.find_field_name(PRODUCTS[2], "U2X")
    stored_site.serve(replace_text(PRODUCTS, (">UPC<", ">Barcode<")))
    fields = stored_site.extract_fields(PRODUCTS[2])
    assert [name for name, value in fields.items() if value == "U2X"] == [expected_name]


def test_record_group_and_added_column_are_repaired(stored_site):
    pages = [build_listing_page(number) for number in range(6)]
    stored_site.serve(pages)
    add_field(stored_site.db, None, "products.maker", pages[2].url, value=make_text((11, "b"), 1))
    before = stored_site.extract_item(pages[3])["records"]["products"]
    stored_site.serve(redesign_page(page, 2) for page in pages)
    after = stored_site.extract_item(pages[3])["records"]["products"]
    assert [{name: row[name] for name in before[0]} for row in after] == before


@pytest.mark.parametrize(
    ("pattern", "replacement", "value", "expected"),
    [
        (r"£(\d+)\.00", r"band \1 or more", get_salary(0), "type changed"),
        (r"0113 \d+", "0113 4960000", get_phone(0), "became constant"),
    ],
)
def test_drift_reports_changed_values(stored_site, pattern, replacement, value, expected):
    stored_site.serve(JOBS)
    name = stored_site.find_field_name(JOBS[0], value)
    stored_site.serve(substitute(JOBS, pattern, replacement))
    assert list_changes(stored_site) == {(expected, name)}
