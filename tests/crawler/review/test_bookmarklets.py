import socket

import pytest
from playwright.sync_api import expect
from werkzeug import Request, Response
from werkzeug.serving import make_server

from crawler.demo import demo_pages
from crawler.review.bookmarklets import build_bookmarklet
from crawler.store.saved import list_results, read_result
from tests.browsing import launch_chromium, open_tab
from tests.crawler.review.conftest import TOKEN

STRICT = "default-src 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
PRODUCT = "/seeds/tomato-sungold"
CRAWLED, UNKNOWN, ISOLATED = HOSTS = ("seeds.example", "unknown.example", "isolated.example")


@pytest.fixture(scope="module")
def browser(needs, run_server):
    """It finds the demo site at each of HOSTS: public, on https, and with a strict policy."""
    bodies = {item.page.url: item.page.body for item in demo_pages("")}

    @Request.application
    def site(request):
        headers = {"Content-Security-Policy": STRICT}
        if request.host == ISOLATED:
            headers["Cross-Origin-Opener-Policy"] = "same-origin"
        return Response(bodies.get(request.path, b""), mimetype="text/html", headers=headers)

    with run_server(make_server("127.0.0.1", 0, site, True, ssl_context="adhoc")) as server:
        public = f"--ip-address-space-overrides=127.0.0.1:{server.port}=public"
        hosts = [(host, server.port) for host in HOSTS]
        with launch_chromium(needs("chromium"), public, hosts=hosts) as started:
            yield started


@pytest.fixture
def page(browser):
    with open_tab(browser, ignore_https_errors=True) as page:
        yield page


@pytest.fixture
def links(page, server_url):
    """The bookmarklets, as they are dragged from the first page."""
    page.goto(f"{server_url}/?token={TOKEN}")
    assert TOKEN not in page.url
    return {a.inner_text(): a.get_attribute("href") for a in page.locator(".bookmarklet").all()}


def click_bookmarklet(page, link, url):
    """Click a bookmarklet on a page, and give the window that it opens."""
    page.goto(url)
    with page.context.expect_page() as opened:
        page.context.new_cdp_session(page).send("Page.navigate", {"url": link})
    return opened.value


def get_bar(page):
    return page.locator(".pagekin-bar")


@pytest.mark.parametrize("host", [CRAWLED, UNKNOWN])
def test_the_eight_steps_and_a_mark_that_holds_for_other_pages(page, links, demo, server_url, host):
    window = click_bookmarklet(page, links["Clean"], f"https://{host}{PRODUCT}?unseen")
    expect(window.locator("#article")).to_contain_text("Solanum lycopersicum")
    expect(page.locator("footer")).to_be_hidden()
    expect(page.locator("h1")).to_be_visible()

    get_bar(page).get_by_role("button", name="Undo").click()
    expect(page.locator("footer")).to_be_visible()
    page.locator("footer").scroll_into_view_if_needed()
    page.get_by_role("button", name="cut: footer.site-footer").click()
    frame = page.get_by_role("button", name="keep: footer.site-footer")
    assert frame.bounding_box() == pytest.approx(page.locator("footer").bounding_box(), abs=1)

    get_bar(page).get_by_role("button", name="Clean again").click()
    expect(window.locator("#article")).to_contain_text("Your orders")
    expect(page.locator("header")).to_be_hidden()
    expect(page.locator("footer")).to_be_visible()
    scope = "the template product" if host == CRAWLED else f"every page of {host}"
    expect(window.locator("#prompt")).to_contain_text(scope)
    assert not list_results(demo, 9)

    window.get_by_role("button", name="Save", exact=True).click()
    expect(window.locator("#prompt")).to_contain_text("Saved")
    [saved] = list_results(demo, 9)
    assert saved.url == f"https://{host}{PRODUCT}?unseen"
    assert "Your orders" in read_result(demo, saved.id).text

    window = click_bookmarklet(page, links["Clean"], f"https://{host}/seeds/basil-genovese")
    expect(window.locator("#article")).to_contain_text("Your orders")
    get_bar(page).get_by_role("button", name="Close pagekin").click()
    expect(page.locator("header")).to_be_visible()

    page.goto(f"{server_url}/site/{host}/decisions")
    expect(page.locator(".decision")).to_contain_text("footer.site-footer")
    page.get_by_role("link", name="Saved results").click()
    page.get_by_role("link", name="Sungold").click()
    expect(page.locator(".reader")).to_contain_text("Solanum lycopersicum")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("main")).to_contain_text("None yet")


def test_any_block_is_marked_and_a_failure_or_a_closed_window_loses_nothing(
    page, links, load_result
):
    window = click_bookmarklet(page, links["Clean"], f"https://{CRAWLED}{PRODUCT}")
    bar = get_bar(page)
    bar.get_by_role("button", name="Undo").click()
    expect(bar).to_contain_text("Click anything")
    cell = page.locator("th", has_text="Botanical name")
    cell.evaluate("cell => cell.scrollIntoView({ block: 'center' })")
    cell.click(force=True)
    expect(bar).to_contain_text("Cut “Botanical name”")
    bar.get_by_role("button", name="Wider").click()
    expect(bar).to_contain_text("(tr)")

    page.context.set_offline(True)
    bar.get_by_role("button", name="Clean again").click()
    expect(bar).to_contain_text("does not respond")
    page.context.set_offline(False)
    bar.get_by_role("button", name="Clean again").click()
    expect(window.locator("#effect")).to_contain_text("changes 30 of 30 other pages")
    expect(cell).to_be_hidden()
    expect(page.locator("h1")).to_be_visible()

    window.get_by_role("button", name="Save only the marks").click()
    mark = window.get_by_label("Your saved marks").locator("li", has_text="Botanical name")
    expect(window.locator("#prompt")).to_contain_text("Saved")
    mark.get_by_role("button", name="Remove").click()
    expect(cell).to_be_visible()
    assert not load_result().decisions

    window.close()
    bar.get_by_role("button", name="Undo").click()
    expect(page.locator("footer")).to_be_visible()


def test_measure_outlines_each_block_with_its_counts(page, links):
    window = click_bookmarklet(page, links["Measure"], f"https://{UNKNOWN}{PRODUCT}")
    frame = page.locator(".pagekin-frame", has_text="header.site-header")
    expect(frame).to_contain_text("images 0, links 7, list tags 7, objects 0")
    expect(get_bar(page)).to_contain_text(f"images 1, links {page.locator('body a').count()},")
    expect(window.locator("tfoot")).to_contain_text("The whole page")


def test_a_page_that_isolates_itself_is_sent_in_the_url_fragment(page, links):
    click_bookmarklet(page, links["Clean"], f"https://{ISOLATED}{PRODUCT}")
    with page.context.expect_page() as opened:
        get_bar(page).get_by_role("link", name="Send it to pagekin").click()
    window = opened.value
    window.get_by_role("button", name="Undo").click()
    window.get_by_role("checkbox", name="footer.site-footer").check()
    window.get_by_role("button", name="Clean again").click()
    expect(window.locator("#article")).to_contain_text("Your orders")
    assert "#" not in window.url


def test_it_says_what_to_do_when_the_server_is_not_running(page):
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        link = build_bookmarklet(
            "clean", f"http://127.0.0.1:{closed_socket.getsockname()[1]}", "key"
        )
        click_bookmarklet(page, link, f"https://{UNKNOWN}{PRODUCT}")
        expect(get_bar(page)).to_contain_text("pagekin serve")


def test_without_the_stores_key_a_page_is_told_nothing_until_the_user_agrees(page, server_url):
    page.goto(f"{server_url}/?token={TOKEN}")
    window = click_bookmarklet(
        page, build_bookmarklet("clean", server_url, "wrong"), f"https://{CRAWLED}{PRODUCT}"
    )
    expect(window.get_by_role("heading", name="Go on with this page?")).to_be_visible()
    expect(page.locator("footer")).to_be_visible()
    window.get_by_role("button", name="Go on").click()
    expect(page.locator("footer")).to_be_hidden()


def test_a_browser_that_was_never_authenticated_is_told_what_to_do(page, links):
    page.context.clear_cookies()
    window = click_bookmarklet(page, links["Clean"], f"https://{CRAWLED}{PRODUCT}")
    expect(window.locator("main")).to_contain_text("open the address that pagekin serve printed")
    expect(get_bar(page)).to_contain_text("Open the address that")


def test_a_page_cannot_speak_for_another_site(page, links):
    link = links["Clean"].replace("location.href", f"'https://{CRAWLED}{PRODUCT}'")
    window = click_bookmarklet(page, link, f"https://{UNKNOWN}{PRODUCT}")
    expect(window.locator("#status")).to_contain_text("not its own")
