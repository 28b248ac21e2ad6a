"""Skip links that are unlikely to give a new page: traps, duplicates and files.

The links of a page with new data are finite if the site's data is, so they are followed. A link
that only pages without new data have is a *suspected trap*, as are a page's filters. Suspected
traps are followed until too many in a row bring no new data. Every rule yields to later evidence.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Protocol

from clustering.runtime.urls import compute_url_shape, get_extension, split_url
from crawler.crawling.content import ContentFingerprint
from crawler.crawling.ignored_parameters import IgnoredParameters

TRAP_REASON = "in a trap: links like it brought no new data (see --allow-link)"
DUPLICATE_REASON = "the same page as another URL, but for a parameter that changes nothing"
FILE_REASON = "probably a file, like other URLs with its extension (see --allow-link)"

# How many suspected traps in a row may bring no new data, from one link context and from the whole
# site. Higher limits cross longer runs of lists that repeat known items, and stay longer in a trap.
_MAX_CONTEXT_COST = 100
_MAX_SITE_COST = 300
_GUARANTEED_CONTEXT_COST = 5  # available to each context after the site's limit is reached
# A dead link leads no further, so it has a limit of its own.
_MAX_DEAD_LINKS = 400
# Tags and archives list a site's pages again and are finite, whereas filters are not. So each page
# refunds its fraction of the cost of a few more lists.
_MAX_LISTINGS_PER_PAGE = 4
_FULL_LIST_LENGTH = 10
# Trades memory against taking old data for new once more.
_MAX_SEEN_HASHES = 1_000_000
# A page has ten or more links that add or change one parameter only if they are filters. Fewer
# are its tabs, such as edit and history.
_MIN_FILTER_LINKS = 10

_FILE_EXTENSION_NAMES = """
jpg jpeg png gif webp avif svg ico bmp tif tiff pdf doc docx xls xlsx ppt pptx odt ods epub csv zip
gz tgz bz2 xz 7z rar tar exe msi dmg iso deb rpm apk jar whl mp3 mp4 m4a m4v ogg ogv wav flac webm
avi mov mkv wmv flv swf woff woff2 ttf css js json xml rss atom ics txt
"""
_FILE_EXTENSIONS = frozenset(_FILE_EXTENSION_NAMES.split())
# Wikis have pages called `File:Logo.png`, so URLs are skipped only after responses for their shape
# reach this score. An error says little about a URL's type.
_MIN_FILE_SCORE = 12
_FILE_SCORE, _ERROR_SCORE = 4, 1


class Link(Protocol):
    """What the rules need to know about a URL in a frontier."""

    @property
    def url(self) -> str: ...

    @property
    def link_context(self) -> int: ...

    @property
    def is_suspected_trap(self) -> bool: ...


def find_filter_urls(page_url: str, urls: Iterable[str]) -> set[str]:
    """Return the `urls` that add or change one parameter of `page_url`, if there are many."""
    location, _, query = page_url.partition("?")
    if not query:
        return set()
    page_pairs, prefix = set(query.split("&")), f"{location}?"
    filter_urls = set()
    for url in urls:
        if url.startswith(prefix) and "&" in url:
            pairs = set(url[len(prefix) :].split("&"))
            if len(pairs) >= len(page_pairs) and len(pairs - page_pairs) == 1:
                filter_urls.add(url)
    return filter_urls if len(filter_urls) >= _MIN_FILTER_LINKS else set()


class _TrapBudget:
    """The cost of the suspected traps that each link context has had since its last new data."""

    def __init__(self) -> None:
        self._costs = defaultdict[int, float](float)
        self._site_cost = 0.0
        self._dead_link_counts = Counter[int]()

    def is_exhausted(self, context: int) -> bool:
        is_site_exhausted = self._site_cost >= _MAX_SITE_COST
        max_cost = _GUARANTEED_CONTEXT_COST if is_site_exhausted else _MAX_CONTEXT_COST
        return (
            self._costs[context] >= max_cost or self._dead_link_counts[context] >= _MAX_DEAD_LINKS
        )

    def add_cost(self, context: int, cost: float) -> None:
        """Add `cost`, which is negative for a refund, without going below zero."""
        cost = max(cost, -self._costs[context])
        self._costs[context] += cost
        self._site_cost += cost

    def record_dead_link(self, context: int) -> None:
        self.add_cost(context, -1)
        self._dead_link_counts[context] += 1

    def reset_context(self, context: int) -> None:
        self._site_cost -= self._costs.pop(context, 0)
        self._dead_link_counts.pop(context, None)


class TrapFilter:
    """Learns from each response, and gives the reason to skip a link, if there is one.

    `ignored_parameters` are the parameter names that an earlier crawl found to have no effect.
    """

    def __init__(self, ignored_parameters: Iterable[str] = ()) -> None:
        self._parameters = IgnoredParameters(ignored_parameters)
        self._budget = _TrapBudget()
        self._seen_hashes: set[int] = set()
        self._first_numbers: dict[int, int] = {}  # by wording hash
        self._trusted_urls: set[str] = set()  # pages with new data, and their links
        self._listing_counts = Counter[str]()
        self._file_scores = Counter[str]()  # by URL shape
        self._page_shapes: set[str] = set()
        self._skip_counts = Counter[tuple[str, str, int]]()

    @property
    def ignored_parameters(self) -> set[str]:
        return self._parameters.names

    def restore_page(self, url: str) -> None:
        """Record that an earlier crawl stored the page at `url`."""
        self._parameters.record_request(url)
        self._page_shapes.add(_get_file_shape(url))

    def get_skip_reason(self, link: Link) -> str:
        """Return why `link` should be deferred, or "" to request it.

        The 2nd, 4th, 8th and so on of the supposed files and duplicates are requested as probes,
        and so is the first from each link context.
        """
        for reason in (FILE_REASON, DUPLICATE_REASON):
            if self.is_reason_valid(link, reason):
                context = link.link_context if reason == FILE_REASON else 0
                key = reason, _get_file_shape(link.url), context
                self._skip_counts[key] += 1
                if self._skip_counts[key].bit_count() > 1:
                    return reason
        return TRAP_REASON if self.is_reason_valid(link, TRAP_REASON) else ""

    def is_reason_valid(self, link: Link, reason: str) -> bool:
        """Return whether the evidence so far supports skipping `link` for `reason`."""
        if reason == DUPLICATE_REASON:
            return self._parameters.is_duplicate_url(link.url)
        if reason == FILE_REASON:
            shape = _get_file_shape(link.url)
            return self._file_scores[shape] >= _MIN_FILE_SCORE and shape not in self._page_shapes
        return link.is_suspected_trap and self._budget.is_exhausted(link.link_context)

    def record_request(self, link: Link) -> None:
        self._parameters.record_request(link.url)
        if link.is_suspected_trap:
            self._budget.add_cost(link.link_context, 1)

    def is_duplicate_page(self, url: str, content: ContentFingerprint) -> bool:
        """Return whether the page was recorded before, under `url` with another session id.

        A duplicate is recorded as evidence, and must not be passed to `record_page`.
        """
        is_duplicate = "=" in url and self._parameters.is_duplicate_page(url, content.digest)
        if is_duplicate:
            self._parameters.record_page(url, content.digest)
        return is_duplicate

    def record_page(self, link: Link, content: ContentFingerprint, urls: Collection[str]) -> bool:
        """Record the page of `link`, which links to `urls`. Return whether it has new data."""
        self._parameters.record_page(link.url, content.digest)
        self._page_shapes.add(_get_file_shape(link.url))
        has_new_data = self._add_content(content)
        if has_new_data:
            self._trusted_urls.update(urls, [link.url])
        if link.is_suspected_trap and has_new_data:
            self._budget.reset_context(link.link_context)
        elif link.is_suspected_trap:
            self._refund_listing(link.link_context, urls)
        return has_new_data

    def record_no_page(self, link: Link, is_file: bool) -> None:
        """Record that `link` gave an error or, if `is_file`, a response that is not HTML."""
        if shape := _get_file_shape(link.url):
            self._file_scores[shape] += _FILE_SCORE if is_file else _ERROR_SCORE
        if link.is_suspected_trap:
            self._budget.record_dead_link(link.link_context)

    def _add_content(self, content: ContentFingerprint) -> bool:
        if max(len(self._seen_hashes), len(self._trusted_urls)) > _MAX_SEEN_HASHES:
            for collection in (self._seen_hashes, self._first_numbers, self._trusted_urls):
                collection.clear()
        hashes = set(content.data_hashes)
        # Other words with other numbers are another selection of known items. The same words
        # with other numbers are new measurements.
        wording, numbers = content.wording_hash, content.numbers_hash
        if self._first_numbers.setdefault(wording, numbers) != numbers:
            hashes.add(wording ^ numbers)
        has_new_data = not hashes <= self._seen_hashes
        self._seen_hashes |= hashes
        return has_new_data

    def _refund_listing(self, context: int, urls: Collection[str]) -> None:
        listed_urls = [
            url
            for url in self._trusted_urls.intersection(urls)
            if self._listing_counts[url] < _MAX_LISTINGS_PER_PAGE
        ]
        self._listing_counts.update(listed_urls)
        self._budget.add_cost(context, -min(len(listed_urls) / _FULL_LIST_LENGTH, 1))


def _get_file_shape(url: str) -> str:
    """Return the shape of `url` if it has a file's extension, and otherwise ""."""
    return compute_url_shape(url) if get_extension(split_url(url)[1]) in _FILE_EXTENSIONS else ""
