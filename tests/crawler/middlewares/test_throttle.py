from itertools import pairwise

import pytest

from tests.server import MockResponse, build_catalog, build_page, build_text


def list_gaps(site):
    return [(a.path, b.received_at - a.received_at) for a, b in pairwise(site.log)]


@pytest.mark.parametrize(
    ("robots_txt", "options"),
    [
        ("User-agent: *\nCrawl-delay: 0.1", {}),
        ("", {"delay": 0.1}),
        ("", {"settings": {"DOWNLOAD_DELAY": "0.1"}}),
    ],
)
def test_delay_spaces_requests(start_server, run_crawl, robots_txt, options):
    site = start_server({"/robots.txt": build_text(robots_txt), "*": build_catalog(3)})
    run_crawl(site, **options)
    assert sum(gap for _, gap in list_gaps(site)) >= 0.1 * (len(site.log) - 1) == 0.5


@pytest.mark.usefixtures("short_backoff")
def test_retry_after_pauses_the_whole_site(start_server, run_crawl):
    responses = iter([MockResponse(status=429, headers={"Retry-After": "1"})])
    routes = {"/item/0": lambda _: next(responses, build_page("Retried")), "*": build_catalog(3)}
    site = start_server(routes)
    assert len(run_crawl(site, concurrency=1).pages) == 4
    assert next(gap for path, gap in list_gaps(site) if path == "/item/0") >= 1


@pytest.mark.usefixtures("short_backoff")
@pytest.mark.parametrize(("status", "attempt_count"), [(503, 5), (500, 3), (403, 1)])
def test_attempt_count_depends_on_the_status(start_server, run_crawl, status, attempt_count):
    site = start_server({"/": build_page("Home", "/a"), "/a": MockResponse(status=status)})
    assert run_crawl(site).skipped == {"/a": f"HTTP {status}"}
    assert site.hits["/a"] == attempt_count
