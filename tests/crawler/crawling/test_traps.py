"""Endless URL spaces end by themselves, and large sites of similar pages do not."""

import itertools
import random
from collections import deque
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from lxml import html

from clustering.runtime.link_filter import LinkFilter
from crawler.exports.runtime.frontier import MemoryFrontier

ORIGIN = "https://a.example"
FILE = object()  # a response that is not HTML
serial_numbers = itertools.count(10**9, 7919)


class AllLinks(LinkFilter):
    def should_follow(self, url, source_cluster=None):
        return True


def crawl_site(respond, max_request_count=2000):
    """Crawl `respond(path, parameters)`. Return the pages by URL, the frontier and the requests."""
    frontier = MemoryFrontier(ORIGIN, AllLinks((), frozenset(), {}, frozenset()))
    frontier.add_listed_url(f"{ORIGIN}/")
    queue, pages, request_count = deque([f"{ORIGIN}/"]), {}, 0
    while request_count < max_request_count:
        queue = queue or deque(frontier.release_deferred_urls())
        if not queue:
            break
        if not frontier.admit_url(url := queue.popleft()):
            continue
        request_count += 1
        body = respond(urlsplit(url).path, dict(parse_qsl(urlsplit(url).query)))
        if body in (None, FILE):
            frontier.traps.record_no_page(frontier.get_link(url), is_file=body is FILE)
            continue
        urls = frontier.add_page(url, html.document_fromstring(body), "utf-8", None)
        if urls is not None:
            pages[url.removeprefix(ORIGIN)] = body
            queue += urls
    return pages, frontier, request_count


def render_page(text, *hrefs):
    anchors = "".join(f'<li><a href="{href}">more</a></li>' for href in hrefs)
    return f"<h1>{text}</h1><ul>{anchors}</ul>"


def make_word(number):
    """Return a made-up word, so that a page has data that is not in its URL."""
    return "q" + "".join("bcdfghjklm"[int(digit)] for digit in str(number))


def render_items(numbers):
    return "".join(
        f'<p><a href="/item/{n}">{make_word(n)}</a><b>${n % 50}</b></p>' for n in numbers
    )


def render_month(path, parameters):
    number = int(parameters.get("n", 24300))
    first_day = date(number // 12, number % 12 + 1, 1)
    days = "".join(f'<td><a href="/x?n={number}&d={d}">{d}</a></td>' for d in range(1, 29))
    links = render_page(f"Месяц {first_day:%m %Y}", f"/x?n={number - 1}", f"/x?n={number + 1}")
    return f"{links}<table><tr>{days}</tr></table><p>No events on {first_day:%d.%m.%Y}</p>"


def render_day(path, parameters):
    day = date.fromisoformat(path[3:] or "2025-03-01")
    return render_page(f"{day:%A, %d %B %Y}", *(f"/x/{day + timedelta(n)}" for n in (-1, 1)))


def render_week_with_random_items(path, parameters):
    monday = date.fromisoformat(path[3:] or "2025-03-03")
    days = "".join(f"<td>{(monday + timedelta(n)).day}</td>" for n in range(7))
    items = render_items(random.Random(path).sample(range(30), 4))
    return render_page(f"Week {monday:%W}", f"/x/{monday + timedelta(7)}") + days + items


def render_facets(path, parameters):
    choices = itertools.product(("color", "size", "make", "cloth", "fit", "age"), "abcde")
    hrefs = [f"/x?{urlencode(parameters | {name: name + value})}" for name, value in choices]
    title = f"Filtered by {', '.join(parameters.values())}: {next(serial_numbers) % 900} results"
    items = render_items(random.Random(str(parameters)).sample(range(30), 10))
    return render_page(title, *hrefs) + items


def render_nested_path(path, parameters):
    return render_page(f"You are at {path}", "a/", "b/")


def render_empty_list(path, parameters):
    number = int(parameters.get("page", 1))
    hrefs = (f"/x?page={number + offset}" for offset in (1, 2, 3))
    return render_page(f"Page {number}: nothing found", *hrefs)


@pytest.mark.parametrize(
    "render_trap",
    [
        render_month,
        render_day,
        render_week_with_random_items,
        render_facets,
        render_nested_path,
        render_empty_list,
    ],
)
def test_trap_ends_and_every_item_is_crawled(render_trap):
    def respond(path, parameters):
        if path.startswith("/x"):
            body = render_trap(path, parameters)
        else:
            body = render_items(range(30)) if path == "/" else render_page(make_word(path[6:]))
        timing = f"<small>Rendered in 0.{next(serial_numbers)} seconds</small>"
        return f'{body}<a href="/x/">Browse</a>{timing}'

    pages, frontier, request_count = crawl_site(respond)
    assert request_count < 450
    assert {f"/item/{number}" for number in range(30)} <= set(pages)
    assert frontier.count_skipped_urls()["trap"]


@pytest.mark.parametrize(
    ("suffix", "max_page_count"),
    [
        (";jsessionid={0}", 101),
        ("?sid={0:032x}", 101),
        ("?visit={0:x}{1:x}", 102),
        ("?from={0}&t={1}", 150),
    ],
)
def test_new_session_id_on_every_page_costs_few_requests(suffix, max_page_count):
    def respond(path, parameters):
        number = int(path.partition(";")[0][1:] or "0")
        session = suffix.format(next(serial_numbers) ** 2, next(serial_numbers))
        neighbors = [(number + offset) % 100 for offset in (-1, 1, 2, 5, 17, 40)]
        return render_page(make_word(number), *(f"/{n}{session}" for n in neighbors))

    pages, _, request_count = crawl_site(respond)
    assert len({body.partition("</h1>")[0] for body in pages.values()}) == 100
    assert len(pages) <= max_page_count and request_count < 200


@pytest.mark.parametrize(
    "render_data",
    [
        lambda rng, number: f"{number * 7 + 0.25} kWh",
        lambda rng, number: f"<b>High {rng.randrange(10, 35)} °C</b><b>{rng.randrange(40)} mm</b>",
        lambda rng, number: "".join(f"<td>{n}</td>" for n in rng.sample(range(1, 50), 6)),
        lambda rng, number: (
            f"<b>{rng.choice(['Sun', 'Fog', 'Rain'])}</b> {rng.randrange(30)}°"
            f"<b>{rng.randrange(20)} km/h</b>"
        ),
    ],
    ids=["large numbers", "weather", "lottery", "words and numbers"],
)
def test_long_chain_of_pages_that_differ_only_in_numbers_is_crawled(render_data):
    def respond(path, parameters):
        number = int(parameters.get("sessionid", 0))
        hrefs = [f"/calendar?sessionid={number + 1}"] * (number < 400)
        return render_page(f"Reading {number}", *hrefs) + render_data(random.Random(number), number)

    assert len(crawl_site(respond)[0]) == 401


def test_pages_without_data_are_crawled_if_lists_link_to_them():
    def respond(path, parameters):
        if path == "/item":
            return render_page(f"Item {parameters['id']}")
        start = int(parameters.get("page", 0)) * 50
        items = "".join(f'<a href="/item?id={n}">Item {n}</a>' for n in range(start, start + 50))
        return items + render_page("Items", *[f"/?page={start // 50 + 1}"] * (start < 450))

    assert len(crawl_site(respond)[0]) == 510


def test_long_second_list_of_known_items_is_crawled():
    def respond(path, parameters):
        if path == "/":
            return render_page("Items", "/again") + render_items(range(1500))
        start = int(parameters.get("from", 0))
        next_page = render_page("Items", f"/again?from={min(start + 10, 1490)}")
        return next_page + render_items(range(start, start + 10)) if path == "/again" else None

    assert len(crawl_site(respond)[0]) == 151


@pytest.mark.parametrize("other_response", [None, FILE], ids=["404", "image"])
@pytest.mark.parametrize("failure_count", [3, 15])
def test_file_rule_is_lifted_by_a_page_with_that_extension(other_response, failure_count):
    paths = [f"/wiki/File:{number}.jpg" for number in range(60)]

    def respond(path, parameters):
        if path in paths[-failure_count:] + paths[:failure_count]:
            return other_response
        return render_page("Wiki", *paths) if path == "/" else render_page(path)

    pages, frontier, _ = crawl_site(respond)
    assert len(pages) == 1 + 60 - 2 * failure_count
    assert not frontier.count_skipped_urls()


def test_files_are_probed_and_then_skipped():
    home = render_page("Files", *(f"/files/{number}.pdf" for number in range(500)))
    _, frontier, request_count = crawl_site(lambda path, _: home if path == "/" else FILE)
    assert request_count < 20
    assert frontier.count_skipped_urls() == {"file": 501 - request_count}


def test_new_data_behind_a_redirect_keeps_the_link_context_open():
    frontier = MemoryFrontier(ORIGIN, AllLinks((), frozenset(), {}, frozenset()))
    for number in range(150):
        source_url, url = f"{ORIGIN}/go/{number}", f"{ORIGIN}/item/{number}"
        frontier.get_link(source_url).is_suspected_trap = True
        assert frontier.admit_url(source_url)
        frontier.record_redirect(source_url, url)
        assert frontier.admit_url(url)
        frontier.add_page(url, html.fromstring(render_page(make_word(number))), "utf-8", None)
