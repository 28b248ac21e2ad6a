"""Which URLs the options of a crawl allow."""

import ipaddress
import re
from collections import Counter
from collections.abc import Callable, Sequence
from urllib.parse import unquote

from clustering.runtime.links import is_unsafe_url
from clustering.runtime.urls import get_hostname, get_site_name, split_url
from crawler.crawling.options import CrawlOptions

OFF_SITE_REASON = "on another site"
# Servers reject longer URLs, and only a broken relative link nests deeper.
MAX_URL_LENGTH = 4096
MAX_PATH_SEGMENTS = 40
MAX_SEGMENT_REPEATS = 8


class Scope:
    """`cluster_filter` returns whether a URL leads to the pages of `--cluster`."""

    def __init__(
        self, options: CrawlOptions, cluster_filter: Callable[[str], bool] | None = None
    ) -> None:
        self.site = options.site
        self._cluster_filter = cluster_filter
        self._includes_subdomains = options.subdomains
        self._has_credentials = options.has_credentials
        self._prefixes = tuple(unquote(prefix) for prefix in options.prefixes)
        self._include = [re.compile(pattern) for pattern in options.include]
        self._exclude = [re.compile(pattern) for pattern in options.exclude]
        self._allowed_links = [re.compile(pattern) for pattern in options.allowed_links]

    def is_in_domain(self, url: str) -> bool:
        """Return whether `url` is on the site or on one of its subdomains."""
        site = get_site_name(url)
        return site == self.site or site.endswith(f".{self.site}")

    def is_on_site(self, url: str) -> bool:
        if self._includes_subdomains:
            return self.is_in_domain(url)
        return get_site_name(url) == self.site

    def is_allowed_link(self, url: str) -> bool:
        """Return whether `--allow-link` exempts `url` from the rules for unsafe links and traps."""
        return _matches_any(self._allowed_links, url)

    def is_unsafe_url(self, url: str) -> bool:
        is_unsafe = is_unsafe_url(url, has_credentials=self._has_credentials)
        return is_unsafe and not self.is_allowed_link(url)

    def check_site(self, url: str) -> str:
        """Return why `url` is not on the site, or an empty string."""
        if self.is_on_site(url):
            return ""
        return "on a subdomain (see --subdomains)" if self.is_in_domain(url) else OFF_SITE_REASON

    def check_filters(self, url: str) -> str:
        """Return the reason of the option that excludes `url`, or an empty string."""
        if self._prefixes and not unquote(split_url(url)[1]).startswith(self._prefixes):
            return "outside --prefix"
        if _matches_any(self._exclude, url):
            return "matches --exclude"
        if self._include and not _matches_any(self._include, url):
            return "matches no --include"
        if self._cluster_filter and not self._cluster_filter(url):
            return "does not lead to --cluster"
        return ""


def is_nested_endlessly(url: str) -> bool:
    if url.count("/") <= MAX_SEGMENT_REPEATS:
        return False
    segments = split_url(url)[1].split("/")
    return (
        len(segments) > MAX_PATH_SEGMENTS or max(Counter(segments).values()) > MAX_SEGMENT_REPEATS
    )


def is_https_upgrade(url: str, target_url: str) -> bool:
    """Return whether `target_url` is HTTPS on the host of the HTTP `url`, whatever the ports."""
    hosts = {get_hostname(each).removeprefix("www.") for each in (url, target_url)}
    return len(hosts) == 1 and url.startswith("http:") and target_url.startswith("https:")


def is_loopback_url(url: str) -> bool:
    host = get_hostname(url)
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return f".{host}".endswith(".localhost")


def _matches_any(patterns: Sequence[re.Pattern[str]], url: str) -> bool:
    return any(pattern.search(url) or pattern.search(unquote(url)) for pattern in patterns)
