from dataclasses import replace
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from crawler.demo import demo_pages
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from tests.browsing import launch_chromium, open_tab
from tests.crawler.review.conftest import TOKEN


@pytest.fixture(scope="module")
def browser(needs):
    with launch_chromium(needs("chromium")) as started:
        yield started


@pytest.fixture
def page(browser, server_url, load_result):
    """The view of the demo's products."""
    with open_tab(browser) as page:
        cluster = load_result().find_cluster("product").id
        page.goto(f"{server_url}/site/seeds.example/cluster/{cluster}?token={TOKEN}")
        page.wait_for_selector(".preview.drawn")
        yield page


def submit_form(container, name):
    """Press a form's button, and wait for the view that follows."""
    page = getattr(container, "page", container)
    with page.expect_event("load"):
        container.get_by_role("button", name=name, exact=True).click()


def undo_decision(page):
    submit_form(page.locator(".toast"), "Undo")
    expect(page.locator(".toast")).to_contain_text("Undone")


def get_sizes(load_result):
    return [cluster.size for cluster in load_result().analysis.clusters]


def get_fields(load_result):
    current = load_result()
    return {f.name: f for f in current.analysis.wrappers[current.analysis.clusters[0].id].fields}


def clean_products(load_result):
    current = load_result()
    cleaner = current.build_cleaner(current.analysis.clusters[0].id)
    return [cleaner.clean(i.page).text for i in demo_pages() if i.template == "product"]


def recrawl(store):
    def change_page(page):
        return replace(page, body=page.body.replace(b"Three packets", b"Four packets") + b" ")

    current = datetime.now(UTC)
    assert import_captures(
        store, [Capture(change_page(i.page), current) for i in demo_pages()]
    ).replaced


def test_a_name_outlasts_a_new_crawl_and_can_be_undone_and_redone(page, demo):
    page.get_by_label("The cluster's name").fill("семена")
    submit_form(page, "Rename")
    recrawl(demo)
    page.reload()
    expect(page.locator(".heading h1")).to_have_text("семена")
    page.get_by_role("link", name="Decisions").click()
    submit_form(page.locator(".decision", has_text="rename product to семена"), "Undo")
    expect(page.get_by_label("Views")).not_to_contain_text("семена")
    submit_form(page.locator(".decision"), "Redo")
    expect(page.get_by_label("Views")).to_contain_text("семена")


def test_a_refused_decision_says_why_and_stores_nothing(page, load_result):
    page.get_by_label("The cluster's name").fill("login")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("alert")).to_contain_text("login")
    assert not load_result().decisions


def test_a_merge_can_be_undone(page, load_result):
    before = get_sizes(load_result)
    page.get_by_label("The cluster to merge with").select_option(
        load_result().analysis.clusters[2].id
    )
    submit_form(page, "Merge into this one")
    expect(page.locator(".heading")).to_contain_text("72 pages")
    undo_decision(page)
    assert get_sizes(load_result) == before


def test_a_split_can_be_undone(page, load_result):
    before = get_sizes(load_result)
    submit_form(page, "Split in two")
    assert len(get_sizes(load_result)) == len(before) + 1
    undo_decision(page)
    assert get_sizes(load_result) == before


def test_a_clicked_element_becomes_a_field_of_the_whole_cluster(page, load_result, demo):
    page.locator(".preview [data-noise]", has_text="also bought").locator("a").first.click()
    page.get_by_label("Field name").fill("goes_with")
    submit_form(page, "Make it a field")
    expect(page.locator(".preview [data-field*=goes_with]").first).to_be_visible()
    recrawl(demo)
    added = get_fields(load_result)["goes_with"]
    assert added.coverage > 0.5
    assert not added.xpath.startswith("/html")
    undo_decision(page)
    assert "goes_with" not in get_fields(load_result)


def test_a_clicked_picture_becomes_a_field(page, load_result):
    page.locator(".preview .image").click()
    page.get_by_label("Field name").fill("packet")
    submit_form(page, "Make it a field")
    assert (get_fields(load_result)["packet"].type, get_fields(load_result)["packet"].coverage) == (
        "image",
        1,
    )


def test_a_typed_value_becomes_a_field(page, load_result):
    sku = page.locator("[data-highlights=sku] .example").inner_text()
    page.get_by_role("button", name="Or type a value").click()
    page.get_by_label("A value on this page").fill(sku + "0")
    page.get_by_label("Field name").fill("code")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(f'"{sku}"')
    page.get_by_label("A value on this page").fill(sku)
    submit_form(page, "Make it a field")
    assert get_fields(load_result)["code"].coverage == 1


def test_a_click_on_a_page_that_has_changed_is_refused(page, demo):
    recrawl(demo)
    page.locator(".preview h1").click()
    page.get_by_role("button", name="Cut its block").click()
    expect(page.get_by_role("alert")).to_contain_text("load it again")


def test_a_field_is_renamed_and_dropped(page, load_result):
    page.locator("[data-highlights=sku] summary").click()
    page.get_by_label("A new name for sku").fill("code")
    submit_form(page.locator("[data-highlights=sku]"), "Rename")
    page.locator("[data-highlights=code] summary").click()
    submit_form(page.locator("[data-highlights=code]"), "Drop")
    assert not {"sku", "code"} & get_fields(load_result).keys()
    undo_decision(page)
    assert get_fields(load_result)["code"].found_as == "sku"


def test_marks_hold_for_every_page_of_the_cluster(page, load_result):
    page.locator(".blocks tr", has_text="footer.site-footer").get_by_role("button").click()
    submit_form(page, "Save the mark")
    assert all("Your orders" in text for text in clean_products(load_result))
    page.locator(".preview th", has_text="SKU").click()
    for name in ("Wider", "Wider", "Wider", "Narrower"):
        page.get_by_role("button", name=name).click()
    page.get_by_role("button", name="Cut its block").click()
    expect(page.get_by_role("dialog").locator("del").last).to_contain_text("Botanical name")
    submit_form(page, "Save the mark")
    assert not any("Botanical name" in text for text in clean_products(load_result))
    submit_form(page.get_by_label("Your marks").locator("li").first, "Undo")
    assert all("Botanical name" in text for text in clean_products(load_result))


def test_the_site_type_is_set(page, load_result):
    page.get_by_role("link", name="pagekin").click()
    page.get_by_role("link", name="seeds.example").click()
    page.get_by_label("Site type").select_option("photo")
    submit_form(page, "Set the type")
    assert load_result().analysis.site_type.name == "photo"


def test_search_leads_to_a_preview_of_the_page_found(page):
    page.get_by_role("searchbox").fill("basil-genovese")
    page.locator("#results .chip", has_text="product").click()
    expect(page.locator(".preview h1")).to_contain_text("Genovese")
