import re

import pytest
from playwright.sync_api import expect

from crawler.demo import demo_pages
from crawler.items import SkippedUrl
from crawler.report import IndexEntry, write_index
from crawler.report.rendering import format_path
from tests.browsing import launch_chromium, open_tab

MALICIOUS_PAGE = """<title></title></script>&lt;img src=x onerror=window.ran=1&gt; {n}</title>
<link rel=stylesheet href=https://odd.example/a.css><style>body {{ display: none }}</style>
<script>window.ran = 1</script><meta http-equiv=refresh content="900;https://odd.example/">
<div class='"><img/src=x/onerror=window.ran=1>' onmouseover="window.ran=1" id=query>
<h1 style="background:url(https://odd.example/b.png)">&lt;/template&gt;&lt;/noscript&gt;{n}</h1>
<img src="https://odd.example/{n}.png" onerror="window.ran=1" alt='"></noscript><b>'>
<svg onload="window.ran=1"></svg><iframe src="https://odd.example/"></iframe>
<ul><li><div><li>Item {n}</div></div></section></main></ul>
<p class=about>Words of page {n}, long enough to count as its own data.
<a href="javascript:window.ran=1">A link</a></p></div>"""


@pytest.fixture(scope="module")
def browser(needs):
    with launch_chromium(needs("chromium")) as started:
        yield started


@pytest.fixture(scope="module")
def report(write_site_report):
    skipped = [SkippedUrl(f"https://seeds.example/old/{n}", "HTTP 404") for n in range(3)]
    return write_site_report({item.page.url: item.page for item in demo_pages()}, skipped).as_uri()


@pytest.fixture
def page(browser, report):
    with open_tab(browser, permissions=["clipboard-read", "clipboard-write"]) as page:
        page.goto(report)
        yield page


def open_view(page, name):
    page.get_by_label("Views").get_by_role("link", name=name).first.click()
    return page.locator(".view:target")


def test_the_overview_says_what_the_site_is_made_of(page):
    expect(page.locator(".view:visible .lead")).to_contain_text("142 pages made from 8 templates")
    expect(page.locator(".figures dd")).to_have_text(["92%", "3", "5", "1"])
    expect(page.locator(".templates td.n")).to_have_text(
        ["48", "36", "24", "12", "6", "5", "5", "5"]
    )
    expect(page.locator(".tree .wedge")).to_have_count(8)
    expect(page.get_by_text("A wrapper is a set of selectors")).to_be_visible()
    expect(page.locator(".thumbnail h1")).to_have_count(4)
    page.get_by_text("3 HTTP 404").click()
    expect(page.get_by_text("https://seeds.example/old/2")).to_be_visible()


def test_the_map_shows_that_listings_lead_to_products(page):
    listing = page.locator(".templates tr", has_text="/shop/").locator(".chip").inner_text()
    source = page.locator("li[data-from]").filter(has=page.get_by_text(listing, exact=True))
    target = page.locator("li[data-to]").filter(has=page.get_by_text("product", exact=True))
    source.hover()
    line = page.locator(f"path.highlighted:not(.menu)[data-to='{target.get_attribute('data-to')}']")
    expect(line).to_have_count(1)
    source.get_by_role("button").click()
    expect(page.locator(".link-details:visible li", has_text="product").first).to_contain_text(
        "a page"
    )


def test_a_cluster_shows_its_fields_and_noise_in_a_preview(page):
    view = open_view(page, "product")
    price = view.locator(".preview [data-label=price]")
    field = view.locator("[data-highlights=price]")
    expect(field.locator(".example")).to_have_text(price.inner_text())
    expect(view.locator("[data-noise]", has_text="Salad leaves").first).to_be_visible()
    field.hover()
    expect(price).to_have_class("highlighted")
    for text in ("/seeds/{slug}", "Least typical", "nearest neighbour", "norms for shop sites"):
        expect(view).to_contain_text(text)
    expect(view.get_by_label("Rows of fields")).to_contain_text("WS-")
    page.go_back()
    expect(page.locator(".figures")).to_be_visible()


def test_a_selector_is_copied_whole(page):
    selector = open_view(page, "product").locator("[data-highlights=sku] .selector").last
    selector.get_by_role("button", name="Copy the XPath of sku").click()
    expect(page.locator("#announcement")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == selector.locator("code").inner_text()


def test_a_page_in_no_cluster_has_a_reason(page):
    item = open_view(page, "In no cluster").locator(".pages li")
    expect(item.locator(".url")).to_have_attribute("href", "https://seeds.example/")
    expect(item.locator("div > span")).to_have_text(re.compile(r"\w+ \w+"))
    expect(item.locator(".difference")).to_have_text(re.compile(r"Compared with .+ it\s+has", re.S))


def test_search_works_by_keyboard_alone(page):
    page.keyboard.press("/")
    page.keyboard.type("https://www.seeds.example/seeds/Tomato-Sungold")
    expect(page.locator("#results li")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(page.locator(".view:target")).to_be_visible()
    expect(page.locator(".view:target .heading h1")).to_have_text("product")
    page.go_back()
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value(re.compile("Tomato-Sungold"))
    expect(page.locator("#results li")).to_have_count(1)


def test_search_ignores_escaping_fragments_and_tracking_parameters(browser, write_site_report):
    urls = [f"https://a.example/f%C3%BCr.php%3Ft={n}%26p=%E4.html" for n in (1, 12, 2)]
    report = write_site_report(dict.fromkeys([*urls, "https://a.example/b?x=1&y=2"], "<p>Text"))
    with open_tab(browser) as page:
        page.goto(report.as_uri())
        for query, expected_url in [
            (format_path(urls[0]), urls[0]),
            (format_path(urls[1], 24), urls[1]),
            (f"{urls[2]}#post-3", urls[2]),
            (
                "http://www.a.example/b?utm_source=mail&y=2&x=1&gclid=7",
                "https://a.example/b?x=1&y=2",
            ),
        ]:
            page.get_by_role("searchbox").fill(query)
            expect(page.locator("#results .url").first).to_have_attribute("href", expected_url)
        page.keyboard.press("Escape")
        expect(page.locator("#views")).to_be_visible()


def test_search_finds_skipped_urls_and_lists_a_cluster(page):
    page.get_by_role("searchbox").fill("/old/1")
    expect(page.locator("#results")).to_contain_text("HTTP 404")
    open_view(page, "product").get_by_role("button", name="List its pages").click()
    expect(page.locator("#result-count")).to_have_text("48 URLs in product")


def test_every_view_fits_a_dark_phone(browser, report):
    with open_tab(browser, viewport={"width": 360, "height": 700}, color_scheme="dark") as page:
        page.goto(report)
        background = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", background))) < 50
        for link in page.get_by_label("Views").get_by_role("link").all():
            link.click()
            expect(link).to_have_attribute("aria-current", "page")
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        view = open_view(page, "product")
        view.locator("[data-highlights=sku] summary").click()
        expect(view.locator(".preview .highlighted")).to_be_in_viewport()


def test_focused_element_is_below_the_top_bar(page):
    button = open_view(page, "product").get_by_role("button", name="List its pages")
    button.evaluate("button => scrollBy(0, button.getBoundingClientRect().top - 10)")
    button.focus()
    assert button.bounding_box()["y"] >= page.locator(".top").bounding_box()["height"]


def test_the_views_work_without_scripts(browser, report):
    with open_tab(browser, java_script_enabled=False) as page:
        page.goto(report)
        expect(open_view(page, "product").locator("[data-highlights=price]")).to_be_visible()


@pytest.mark.parametrize("without_policy", [False, True])
def test_nothing_of_a_page_runs_or_loads(browser, write_site_report, without_policy):
    pages = {f'https://odd.example/{n}"><script>': MALICIOUS_PAGE.format(n=n) for n in range(5)}
    url = write_site_report(pages).as_uri()
    with open_tab(browser, bypass_csp=without_policy) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)
        page.locator(".side .chip").first.click()
        preview = page.locator(".view:target .preview")
        expect(preview).to_contain_text("</template></noscript>")
        preview.get_by_text("A link").click()
        expect(page.locator("#views > .view")).to_have_count(3)
        page.get_by_role("searchbox").fill("script")
        expect(page.locator("#results li")).to_have_count(5)
        assert page.evaluate("window.ran") is None
        assert [url for url in requests if not url.startswith("data:")] == [url]


def test_the_index_links_to_reports_and_names_failures(browser, tmp_path):
    entries = [
        IndexEntry("a.example:81", 9, 1, 9),
        IndexEntry.from_failure("b.example", "<b>no</b> way"),
    ]
    write_index(entries, tmp_path / "index.html")
    with open_tab(browser) as page:
        page.goto((tmp_path / "index.html").as_uri())
        expect(page.get_by_role("link")).to_have_attribute("href", "a.example_81/report.html")
        page.get_by_role("searchbox").fill("b.ex")
        expect(page.locator("tbody tr:visible")).to_have_text("b.exampleFailed: <b>no</b> way")
