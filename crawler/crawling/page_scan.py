"""Extract what a crawl needs from a parsed page. This runs in the worker processes."""

import re
import threading
from dataclasses import dataclass

from lxml import etree
from w3lib.encoding import html_to_unicode

from clustering.dom.parser import Element
from clustering.pages import Page
from clustering.runtime.links import (
    Anchor,
    describe_link_context,
    extract_anchors,
    find_unsafe_links,
    remove_session_ids,
)
from clustering.runtime.urls import normalize_url, split_url
from crawler.crawling.content import ContentFingerprint, ContentFingerprinter, extract_texts
from crawler.crawling.traps import find_filter_urls
from crawler.store.keys import hash_text

# Trades a worker's memory against resolving a site's menus again.
_MAX_CACHED_HREFS = 300_000
# A page with more text than this has content of its own.
_MAX_STUB_TEXT_COUNT = 40
_MAX_CHALLENGE_LENGTH = 400
_MAX_SHELL_LENGTH = 150
_ENCODING_DECLARATION_BYTES = 8192

_REMOVE_DIGITS = str.maketrans("", "", "0123456789")
_CHALLENGE = re.compile(
    r"(?:verify|prove|confirm)(?:ing)? (?:that )?you(?: are|'re) (?:a human|human|not a (?:ro)?bot)"
    r"|are you a (?:robot|human)|checking your browser|unusual traffic|you have been blocked"
    r"|(?:complete|solve) the (?:captcha|security check)|enable javascript and cookies to continue",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class PageLinks:
    urls: set[str]
    contexts: list[tuple[str, int]]  # for at least the URLs that this worker had not seen
    unsafe_urls: set[str]  # by their markup; `is_unsafe_url` classifies the URL itself
    filter_urls: set[str]


@dataclass(frozen=True, slots=True)
class PageScan:
    links: PageLinks
    content: ContentFingerprint
    structure: frozenset[int] | None  # only in a prioritized crawl
    is_shell: bool  # scripts and almost no text
    is_challenge: bool  # a bot check instead of the page


@dataclass(frozen=True)
class PageScanner:
    """A picklable callback that scans each page after its analysis."""

    crawl_id: str
    is_prioritized: bool  # whether the crawl order needs the structure and every link's context
    has_credentials: bool = False

    def __call__(self, page: Page, root: Element, _analysis: object) -> PageScan:
        _worker_state.select_crawl(self.crawl_id)
        links = _worker_state.link_scanner.scan_links(page, root, self)
        structure = compute_structure(root) if self.is_prioritized else None
        has_scripts = next(root.iter("script"), None) is not None
        texts = extract_texts(root)
        content = _worker_state.fingerprinter.compute_fingerprint(page.url, texts)
        if len(distinct_texts := dict.fromkeys(texts)) >= _MAX_STUB_TEXT_COUNT:
            return PageScan(links, content, structure, is_shell=False, is_challenge=False)
        text = " ".join(" ".join(distinct_texts).split())
        is_shell = has_scripts and len(text) < _MAX_SHELL_LENGTH
        is_challenge = len(text) < _MAX_CHALLENGE_LENGTH and bool(_CHALLENGE.search(text))
        return PageScan(links, content, structure, is_shell, is_challenge)


class _LinkScanner:
    """Resolves and classifies each distinct href once, however many pages repeat it."""

    def __init__(self) -> None:
        self._urls_by_scope: dict[str, dict[str, str]] = {}
        self._href_count = 0
        self._seen_urls: set[str] = set()
        self._unsafe_urls: set[str] = set()

    def scan_links(self, page: Page, root: Element, options: PageScanner) -> PageLinks:
        if self._href_count > _MAX_CACHED_HREFS:
            self._urls_by_scope, self._seen_urls, self._href_count = {}, set(), 0
        links = self._resolve_anchors(page, root)
        urls = {url for url, _ in links}
        if replacements := remove_session_ids(urls, page.url):
            links = [(replacements.get(url, url), anchor) for url, anchor in links]
            urls = {url for url, _ in links}
        new_urls = urls - self._seen_urls
        self._seen_urls |= new_urls
        new_links = [link for link in links if link[0] in new_urls] if new_urls else []
        # With credentials, a link is unsafe if any page shows it to be.
        checked_links = links if options.has_credentials else new_links
        self._unsafe_urls |= find_unsafe_links(checked_links, options.has_credentials)
        first_links = list(dict(reversed(new_links)).items())[::-1]
        contexts = _compute_contexts(links if options.is_prioritized else first_links)
        return PageLinks(urls, contexts, self._unsafe_urls & urls, find_filter_urls(page.url, urls))

    def _resolve_anchors(self, page: Page, root: Element) -> list[Anchor]:
        base_url, anchors = extract_anchors(root, page.url)
        origin, path, _ = split_url(base_url)
        # An href has one meaning throughout an origin, or a directory, or only on this page.
        by_origin = self._urls_by_scope.setdefault(origin, {})
        by_directory = self._urls_by_scope.setdefault(origin + path[: path.rfind("/") + 1], {})
        links = []
        for href, anchor in anchors:
            url = by_origin.get(href) or by_directory.get(href)
            if url is None:
                url = normalize_url(base_url, href, _get_query_encoding(page, href)) or ""
                if href[0] not in "? \t\r\n":
                    is_rooted = href.startswith(("/", "http://", "https://"))
                    (by_origin if is_rooted else by_directory)[href] = url
                self._href_count += 1
            if url:
                links.append((url, anchor))
        return links


def _get_query_encoding(page: Page, href: str) -> str:
    """Return the encoding in which a browser sends the query of `href`: that of `page`."""
    if href.isascii() or href.partition("?")[2].isascii():
        return "utf-8"
    head = page.body[:_ENCODING_DECLARATION_BYTES]
    return html_to_unicode(page.content_type, head, url=page.url)[0]


def _compute_contexts(links: list[Anchor]) -> list[tuple[str, int]]:
    cache: dict[Element | None, str] = {}
    contexts = ((url, hash_text(describe_link_context(anchor, cache))) for url, anchor in links)
    return list(dict.fromkeys(contexts))


def compute_structure(root: Element) -> frozenset[int]:
    """Return a hash of each distinct tag, class and parent's class in the page `root`."""
    steps = {
        (element.tag, element.get("class"), element.getparent().get("class"))  # type: ignore[union-attr]
        for element in root.iterdescendants(etree.Element)
    }
    return frozenset(hash_text(str(step).translate(_REMOVE_DIGITS)) for step in steps)


class _WorkerState(threading.local):
    """This worker's caches for the crawl that it last worked for."""

    crawl_id: str | None = None

    def select_crawl(self, crawl_id: str) -> None:
        if crawl_id != self.crawl_id:
            self.crawl_id = crawl_id
            self.link_scanner, self.fingerprinter = _LinkScanner(), ContentFingerprinter()


_worker_state = _WorkerState()
