"""The benchmarks' input archives, generated from the corpus and cached for a run."""

import random
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from clustering.pages import Page
from evaluation.corpus import PageSet, list_page_sets

JOINED_HOST = "joined.example"
RARE_PATH = "/rare/"
RARE_PAGE_COUNT = 10
# The corpus's shops, blogs and forums of recent make, each of under 500 pages.
MODERN_SITE_NAMES = (
    *("alislighting-woo", "amina-woo", "dhanswers-bbpress", "enotmen-xenforo"),
    *("floweressences-next", "ipcuk-drupal", "juggr-gatsby", "jwellix-opencart", "karej-hugo"),
    *("lalerta-wp", "laserpecker-shopify", "lucien-shopify", "macsfera-wp", "okcfreepress-wp"),
    *("opencookbook-wp", "sallys-magento", "tanlands-houzez", "turbocosta-woo", "zose-shopify"),
)
_INCREMENT_OFFSET = 50
# Varied sites are made of pages under this size, so that a million of them fit a laptop's disk.
_MAX_VARIED_PAGE_BYTES = 20_000


def find_corpus_set(name: str, directory: str = "templates") -> PageSet:
    return next(page_set for page_set in list_page_sets(directory) if page_set.name == name)


def build_joined_url(set_name: str, url: str) -> str:
    return f"http://{JOINED_HOST}/{set_name}{urlsplit(url)._replace(scheme='', netloc='').geturl()}"


def generate_joined_pages() -> Iterator[Page]:
    """Yield the pages of all template sets as one site."""
    for page_set in list_page_sets("templates"):
        for page in page_set.pages():
            yield Page(build_joined_url(page_set.name, page.url), page.body, page.content_type)


def generate_joined_subset(is_increment: bool) -> Iterator[Page]:
    """Return every 101st page of the joined site if `is_increment`, else all other pages."""
    return (
        page
        for n, page in enumerate(generate_joined_pages())
        if (n % 101 == _INCREMENT_OFFSET) == is_increment
    )


def generate_varied_pages(count: int) -> Iterator[Page]:
    """Yield `count` copies of the joined site's small pages, each with unique text and a class.

    `RARE_PAGE_COUNT` of them have a template that no other page has.
    """
    rng = random.Random(0)
    sources = [page for page in generate_joined_pages() if len(page.body) < _MAX_VARIED_PAGE_BYTES]
    rng.shuffle(sources)
    for number in range(count - RARE_PAGE_COUNT):
        copy_number, page = number // len(sources), sources[number % len(sources)]
        body = page.body.replace(b"<div", b'<div class="item-%d"></div><div' % number, 1)
        body = body.replace(b"</h1>", b" %d</h1>" % number).replace(b"</p>", b" %d</p>" % number, 1)
        yield Page(
            f"{page.url}{'&' if '?' in page.url else '?'}v={copy_number}", body, page.content_type
        )
    for number in range(RARE_PAGE_COUNT):
        facts = "".join(f"<dt>Fact {n}<dd>{rng.random()}" for n in range(6))
        html = f'<main class="permit"><h2>Permit {number}</h2><dl class="terms">{facts}</dl></main>'
        yield Page.from_document(html, f"http://{JOINED_HOST}{RARE_PATH}{number}")


def generate_first_pages(count: int) -> Iterator[Page]:
    return islice(find_corpus_set("app-oscar").pages(), count)


def _generate_template_pages(content: str) -> Iterator[Page]:
    """Yield a page with `content`, and two short pages of the same template."""
    for number, inner in enumerate((content, content[:3000], content[:5000])):
        html = f"<title>Page {number}</title><nav><a href=/0>Home</a></nav><main>{inner}</main>"
        yield Page.from_document(html, f"http://large.example/{number}")


def generate_long_page() -> Iterator[Page]:
    """Return an article of 10 MB, and two short pages of its template."""
    text = "<h2>Part {0}</h2><p>Paragraph {0} has <a href='#p{0}'>a link</a>, and {1}.</p>"
    return _generate_template_pages(
        "".join(text.format(n, "many more words, " * 15) for n in range(30_000))
    )


def generate_long_table() -> Iterator[Page]:
    row = "<tr><td><a href='/item/{0}'>Item {0}</a><td>{1}<td>${0}.50<td>2026-01-{2:02}</tr>"
    rows = "".join(row.format(n, n % 97, n % 28 + 1) for n in range(50_000))
    return _generate_template_pages(
        f"<table><tr><th>Name<th>Stock<th>Price<th>Date</tr>{rows}</table>"
    )


@dataclass(frozen=True)
class Inputs:
    directory: Path

    def warc(self, generate: Callable[..., Iterable[Page]], *arguments: Any) -> Path:
        """Return the path of a WARC file with the pages of `generate(*arguments)`.

        A subprocess writes it, because child processes inherit their parent's peak memory.
        """
        path = self.directory / f"{'-'.join(map(str, (generate.__name__, *arguments)))}.warc"
        if not path.exists():
            with ProcessPoolExecutor(1, get_context("spawn")) as executor:
                executor.submit(_write_warc, path, generate, arguments).result()
        return path


def _write_warc(
    path: Path, generate: Callable[..., Iterable[Page]], arguments: Iterable[Any]
) -> None:
    temporary_path = path.with_suffix(".partial")
    with temporary_path.open("wb") as stream:
        for number, page in enumerate(generate(*arguments)):
            block = f"HTTP/1.1 200 OK\r\nContent-Type: {page.content_type}\r\n\r\n".encode()
            block += page.body
            head = (
                f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {page.url}\r\n"
                f"WARC-Date: 2026-01-01T00:00:00Z\r\nWARC-Record-ID: <urn:page:{number}>\r\n"
                "Content-Type: application/http; msgtype=response\r\n"
                f"Content-Length: {len(block)}\r\n\r\n"
            )
            stream.write(head.encode() + block + b"\r\n\r\n")
    temporary_path.replace(path)
