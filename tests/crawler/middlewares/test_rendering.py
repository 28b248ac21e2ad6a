import pytest

from crawler.crawling.options import Cookie
from tests.server import MockResponse, build_redirect, build_text

pytest.importorskip("scrapy_playwright")

SHELL = (
    '<div id="app"></div><p id="host">slotted</p><img src="/a.png"><script src="/app.js"></script>'
)
SCRIPT = """
const fetchText = (url, method) => fetch(url, {method}).then(response => response.text());
if (location.pathname == "/old") location.href = "%(other)s/away";
document.cookie = "region=eu; path=/";
host.attachShadow({mode: "open"}).innerHTML = "<b>shadow <slot></slot></b><a href='/old'>o</a>";
Promise.allSettled([
  fetchText("/data"), fetchText("/moved", "POST"), fetchText("%(other)s/api", "POST"),
  fetchText("/private"), fetchText("/logout"),
]).then(results => {
  app.textContent = results.map(result => result.value).join("|") + document.cookie;
});
"""


def test_render_stores_the_document_that_scripts_produce(start_server, run_crawl, needs):
    needs("chromium")
    other = start_server({"/api": build_text("remote", **{"Access-Control-Allow-Origin": "*"})})
    site = start_server(
        {
            "/": MockResponse(SHELL, headers={"Set-Cookie": "token=abc; Path=/"}),
            "/old": SHELL,
            "/robots.txt": build_text("User-agent: *\nDisallow: /private"),
            "/app.js": build_text(SCRIPT % {"other": other.url}, "text/javascript"),
            "/data": lambda r: build_text(
                f"Café {r.headers['x-key']} {sorted(r.headers['cookie'].split('; '))}"
            ),
            "/moved": build_redirect("/method", 308),
            "/method": lambda request: build_text(request.method),
        }
    )
    credentials = {"headers": (("X-Key", "k"),), "cookies": (Cookie("session", "s"),)}
    result = run_crawl(site, render=True, timeout=60, **credentials)
    (html,) = result.pages.values()
    assert (
        "Café k ['region=eu', 'session=s', 'token=abc']|POST|remote||token=abc; region=eu<" in html
    )
    assert "<b>shadow slotted</b>" in html
    assert result.skipped == {"/old": "redirects to another site"}
    assert site.hits.keys().isdisjoint({"/private", "/logout", "/a.png"})
    assert set(other.hits) == {"/api"}
    assert {name for request in other.log for name in request.headers}.isdisjoint(
        {"x-key", "cookie"}
    )
