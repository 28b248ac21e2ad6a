"""The URLs that an exported spider has seen, under the crawler's link and trap rules."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from clustering.runtime.link_filter import LinkFilter
from clustering.runtime.links import (
    UNSAFE_LINK_REASON,
    describe_link_context,
    extract_links,
    find_unsafe_links,
    is_unsafe_url,
    remove_session_ids,
)
from clustering.runtime.urls import get_site_name, parse_page_url
from crawler.crawling.content import ContentFingerprint, ContentFingerprinter, extract_texts
from crawler.crawling.traps import (
    DUPLICATE_REASON,
    FILE_REASON,
    TRAP_REASON,
    TrapFilter,
    find_filter_urls,
)

_RULE_NAMES = {
    UNSAFE_LINK_REASON: "unsafe",
    TRAP_REASON: "trap",
    DUPLICATE_REASON: "duplicate",
    FILE_REASON: "file",
}


@dataclass(slots=True)
class LinkState:
    url: str
    link_context: int = 0
    is_suspected_trap: bool = False
    is_exempt: bool = False  # from the trap rules: a start URL or a sitemap's entry
    is_requested: bool = False
    is_parsed: bool = False


class MemoryFrontier:
    """Selects the links to request on the site of `start_url`.

    A URL that matches the regular expression `allow_link` is exempt from every rule but scope.
    """

    def __init__(self, start_url: str, link_filter: LinkFilter, allow_link: str = "") -> None:
        self.has_credentials = False
        self.traps = TrapFilter()
        self._skip_reasons: dict[Hashable, str] = {}
        self._site_name, self._link_filter = get_site_name(start_url), link_filter
        self._allowed_pattern = re.compile(allow_link or "(?!)")
        self._links: dict[Hashable, LinkState] = {}
        self._fingerprinter = ContentFingerprinter()

    def is_on_site(self, url: str) -> bool:
        return get_site_name(url) == self._site_name

    def get_link(self, url: str) -> LinkState:
        """Return the state that all equivalent forms of `url` share."""
        return self._links.setdefault(_compute_url_key(url), LinkState(url))

    def add_listed_url(self, url: str, is_start_url: bool = False) -> bool:
        """Add a start URL or a sitemap's entry. Return whether it needs a request."""
        if not self.is_on_site(url) or not (is_start_url or self._link_filter.should_follow(url)):
            return False
        is_new = _compute_url_key(url) not in self._links
        link = self.get_link(url)
        link.is_exempt, link.is_suspected_trap = True, False
        return is_new

    def add_page(self, url: str, root: Any, encoding: str, cluster: str | None) -> list[str] | None:
        """Return the new URLs that the page `root` links to, or None if it is a duplicate.

        This empties the scripts and the footer of `root`.
        """
        page = self.get_link(url)
        if page.is_parsed:
            return None
        page.is_parsed = True
        links = [link for link in extract_links(root, url, encoding) if self.is_on_site(link[0])]
        replacements = remove_session_ids(dict(links), url)
        links = [(replacements.get(link_url, link_url), anchor) for link_url, anchor in links]
        for unsafe_url in find_unsafe_links(links, self.has_credentials):
            self._mark_unsafe(unsafe_url)
        content = self._fingerprinter.compute_fingerprint(url, extract_texts(root))
        if self.traps.is_duplicate_page(url, content):
            return None
        return list(self._add_links(page, content, dict(reversed(links)), cluster))

    def _mark_unsafe(self, url: str) -> None:
        if not self._allowed_pattern.search(url) and not self.get_link(url).is_requested:
            self._skip_reasons[_compute_url_key(url)] = UNSAFE_LINK_REASON

    def _add_links(
        self,
        page: LinkState,
        content: ContentFingerprint,
        anchors: dict[str, Any],
        cluster: str | None,
    ) -> Iterator[str]:
        filter_urls = find_filter_urls(page.url, anchors)
        has_new_data = self.traps.record_page(page, content, anchors.keys() - filter_urls)
        context_cache: dict[Any, str] = {}
        for url, anchor in anchors.items():
            is_suspected = url in filter_urls or not (has_new_data or page.is_exempt)
            is_allowed = bool(self._allowed_pattern.search(url))
            link = self._links.get(key := _compute_url_key(url))
            if link:
                link.is_suspected_trap &= is_suspected
            elif is_allowed or self._link_filter.should_follow(url, cluster):
                context = hash(describe_link_context(anchor, context_cache))
                self._links[key] = LinkState(url, context, is_suspected)
                yield url

    def record_redirect(self, source_url: str, url: str) -> None:
        """Let `url` stand in for `source_url` under the trap rules, which have admitted that."""
        source, link = self.get_link(source_url), self.get_link(url)
        if not link.is_requested and _compute_url_key(url) not in self._skip_reasons:
            link.link_context, link.is_requested = source.link_context, True
            link.is_suspected_trap = source.is_suspected_trap

    def admit_url(self, url: str) -> bool:
        """Return whether to send the request for `url` now, recording the reason if not."""
        link = self.get_link(url)
        if not link.is_exempt and not self._allowed_pattern.search(url):
            reason = self._skip_reasons.get(_compute_url_key(url), "")
            if is_unsafe_url(url, self.has_credentials):
                reason = UNSAFE_LINK_REASON
            if not reason and not link.is_requested:
                reason = self.traps.get_skip_reason(link)
            if reason:
                self._skip_reasons[_compute_url_key(url)] = reason
                return False
        if not link.is_requested:
            link.is_requested = True
            self._skip_reasons.pop(_compute_url_key(url), None)
            self.traps.record_request(link)
        return True

    def count_skipped_urls(self) -> Counter[str]:
        """Return the number of URLs that each rule has skipped."""
        return Counter(_RULE_NAMES[reason] for reason in self._skip_reasons.values())

    def release_deferred_urls(self) -> list[str]:
        """Return the skipped URLs whose reason later evidence has lifted."""
        keys = [
            key
            for key, reason in self._skip_reasons.items()
            if self._links[key].is_exempt
            or (
                reason != UNSAFE_LINK_REASON
                and not self.traps.is_reason_valid(self._links[key], reason)
            )
        ]
        for key in keys:
            del self._skip_reasons[key]
        return [self._links[key].url for key in keys]


def _compute_url_key(url: str) -> Hashable:
    location, parameters = parse_page_url(url)
    return location, *parameters
