"""The base class of exported spiders."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from http import HTTPStatus
from typing import Any, ClassVar, Self, cast

import scrapy
from scrapy import Request, Selector, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DontCloseSpider, IgnoreRequest, UsageError
from scrapy.http import HtmlResponse, Response
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from twisted.python.failure import Failure

from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor
from clustering.runtime.items import extract_standard_item
from clustering.runtime.link_filter import LinkFilter, compute_shapes
from clustering.runtime.recognition import recognize_page
from clustering.runtime.secret_names import is_possible_secret_name
from clustering.runtime.urls import normalize_url, split_url
from crawler.crawling.sitemaps import parse_sitemap
from crawler.exports.runtime.frontier import MemoryFrontier
from crawler.exports.runtime.health import CoverageMonitor
from crawler.exports.runtime.items import PageItem, build_typed_item, build_wrapper_spec
from crawler.middlewares.addresses import PrivateAddressMiddleware
from crawler.middlewares.robots import RobotsMiddleware
from crawler.middlewares.throttle import OVERLOAD_STATUSES, ThrottleMiddleware

MIN_SCRAPY_VERSION = (2, 20)
_ITEM_FORMATS = ("typed", "nested", "standard")
# A crawl ends early after this many pages without an item, if the pages have changed.
_MAX_PAGES_WITHOUT_ITEMS = 200
# It also ends after this many URLs in a row that still get 429 or 503 after their retries.
_MAX_CONSECUTIVE_OVERLOADS = 3
_MAX_SITEMAP_DEPTH = 5
# These have a lower priority than a project's settings.
_DEFAULT_SETTINGS = {
    "USER_AGENT": "pagekin (exported spider; obeys robots.txt)",
    "ROBOTSTXT_OBEY": True,
    "DOWNLOAD_DELAY": 0.5,
    "DOWNLOAD_DELAY_JITTER": 0,
    "CONCURRENT_REQUESTS": 2,
    "RETRY_TIMES": 3,
    "REDIRECT_MAX_TIMES": 10,
    "METAREFRESH_ENABLED": False,  # the target is one of the page's links
    "COOKIES_ENABLED": False,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_MAXSIZE": 64 * 2**20,
    "DOWNLOAD_TIMEOUT": 60,
    "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "FEED_EXPORT_ENCODING": "utf-8",
    "LOG_LEVEL": "INFO",
}


class _CrawlerComponent:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @property
    def _frontier(self) -> MemoryFrontier:
        return cast("TemplateSpider", self._crawler.spider).frontier


class LinkRulesMiddleware(_CrawlerComponent):
    """Ignores each page request or redirect that leaves the site, is unsafe or is in a trap."""

    def process_request(self, request: Request) -> None:
        if not request.meta.get("is_page"):
            return
        if not self._frontier.is_on_site(request.url):
            raise IgnoreRequest("on another site")
        if redirect_urls := request.meta.get("redirect_urls"):
            self._frontier.record_redirect(redirect_urls[0], request.url)
        if not self._frontier.admit_url(request.url):
            raise IgnoreRequest("skipped by the link rules")


class CredentialScopeMiddleware(_CrawlerComponent):
    """Removes credentials from a request for a robots.txt or a sitemap on another host."""

    def process_request(self, request: Request) -> None:
        if "site_url" in request.meta and not self._frontier.is_on_site(request.url):
            for name in _find_credential_headers(request):
                del request.headers[name]


_MIDDLEWARES = {
    LinkRulesMiddleware: 10,
    PrivateAddressMiddleware: 90,
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
    RobotsMiddleware: 100,
    CredentialScopeMiddleware: 940,
    ThrottleMiddleware: 950,
}


def _find_credential_headers(request: Request) -> list[str]:
    names = [name.decode("latin-1").lower() for name in request.headers]
    return [
        name
        for name in names
        if name == "cookie" or (is_possible_secret_name(name) and not name.startswith("proxy-"))
    ]


class TemplateSpider(Spider):
    """Crawls one site, and yields an item for each page of one of `item_classes`.

    Spider arguments: `start` replaces `start_url`; `items` replaces `item_format`; `allow_link`
    is a regular expression for links to follow although a rule would skip them.
    """

    start_url: str
    item_classes: ClassVar[Sequence[type[PageItem]]]
    site_model: ClassVar[Mapping[str, Any]]
    item_format = "typed"

    def __init__(
        self, start: str = "", items: str = "", allow_link: str = "", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.item_format = items or self.item_format
        if self.item_format not in _ITEM_FORMATS:
            raise UsageError(f"items={items} is not one of {', '.join(_ITEM_FORMATS)}")
        if not (start_url := normalize_url("", start or self.start_url)):
            raise UsageError("start must be an http or https URL")
        self.start_url = start_url
        options = self.site_model["link_filter"]
        self._link_filter = LinkFilter(**options | {"vocabulary": frozenset(options["vocabulary"])})
        self.frontier = MemoryFrontier(start_url, self._link_filter, allow_link)
        self.monitor = CoverageMonitor()
        self._specs = {cls.cluster: build_wrapper_spec(cls) for cls in self.item_classes}
        self._extractors = {cluster: Extractor(spec) for cluster, spec in self._specs.items()}
        self._page_count = self._overload_count = 0

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        if scrapy.version_info < MIN_SCRAPY_VERSION:
            minimum = ".".join(map(str, MIN_SCRAPY_VERSION))
            raise SystemExit(
                f"{cls.name} needs Scrapy {minimum} or later, not {scrapy.__version__}"
            )
        super().update_settings(settings)
        settings.setdict(_DEFAULT_SETTINGS, priority="addon")
        # With a delay, it grows as the site slows.
        has_delay = settings.getfloat("DOWNLOAD_DELAY") > 0
        settings.setdict(
            {"AUTOTHROTTLE_ENABLED": has_delay, "AUTOTHROTTLE_START_DELAY": 0}, "addon"
        )
        # In the base setting, so that a project's DOWNLOADER_MIDDLEWARES add to these.
        name = "DOWNLOADER_MIDDLEWARES_BASE"
        priority = max(settings.getpriority(name) or 0, SETTINGS_PRIORITIES["addon"])
        settings.set(name, {**settings[name], **_MIDDLEWARES}, priority)

    async def start(self) -> AsyncIterator[Any]:
        # Connected this late to run after the extension that sets the exit status.
        self.crawler.signals.connect(self._report_health, signals.spider_closed)
        self.crawler.signals.connect(self._request_deferred_urls, signals.spider_idle)
        robots = self.crawler.get_downloader_middleware(RobotsMiddleware)
        rules = await robots.fetch_rules(self.start_url) if robots else None
        if rules and rules.error and self.settings.getbool("ROBOTSTXT_OBEY"):
            origin = split_url(self.start_url)[0]
            raise CloseSpider(f"cannot read robots.txt of {origin}: {rules.error}", error=True)
        for href in ("", *self._link_filter.start_urls):
            url = normalize_url(self.start_url, href)
            if url and self.frontier.add_listed_url(url, is_start_url=True):
                yield self.build_page_request(url)
        for href in (rules and rules.sitemap_urls) or ["/sitemap.xml"]:
            if url := normalize_url(self.start_url, href):
                yield self._build_sitemap_request(url, depth=0)

    def build_page_request(self, url: str) -> Request:
        """Return the request for the page at `url`. Override this to add headers or meta keys."""
        priority = -self.frontier.get_link(url).is_suspected_trap
        meta = {"is_page": True}
        return Request(url, self.parse, errback=self.record_failure, meta=meta, priority=priority)

    def _build_sitemap_request(self, url: str, depth: int) -> Request:
        is_external = not self.frontier.is_on_site(url)
        meta = {
            "site_url": self.start_url,
            "allow_offsite": True,
            "dont_obey_robotstxt": is_external,
        }
        return Request(url, self.parse_sitemap, meta=meta, cb_kwargs={"depth": depth}, priority=1)

    def parse_sitemap(self, response: Response, depth: int) -> Iterator[Request]:
        sitemap = parse_sitemap(response.body, response.url)
        if sitemap.error:
            self.logger.warning("%s: %s", response.url, sitemap.error)
        for url in sitemap.sitemap_urls if depth < _MAX_SITEMAP_DEPTH else ():
            if self.frontier.is_on_site(url) or split_url(url)[0] == split_url(response.url)[0]:
                yield self._build_sitemap_request(url, depth + 1)
        for url in filter(self.frontier.add_listed_url, sitemap.page_urls):
            yield self.build_page_request(url)

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Any]:
        self._overload_count = 0
        if not isinstance(response, HtmlResponse):
            self.frontier.traps.record_no_page(self.frontier.get_link(response.url), is_file=True)
            return
        if response.request and _find_credential_headers(response.request):
            self.frontier.has_credentials = True
        document = _parse_document(response)
        template = recognize_page(self.site_model["templates"], document)
        nested_item = self._extract_nested_item(template, document)
        item = self._convert_item(template, nested_item, document)
        is_start_page = self.start_url in (response.url, *response.meta.get("redirect_urls", ()))
        cluster = template["cluster"] if template and not is_start_page else None
        urls = self.frontier.add_page(response.url, document.root, response.encoding, cluster)
        if urls is None:
            self.crawler.stats.inc_value("templates/duplicate")
            return
        self._record_page(response.url, template, nested_item)
        if item:
            yield from self.process_item(item, response)
        yield from map(self.build_page_request, urls)

    def process_item(self, item: Any, response: Response) -> Iterator[Any]:
        """Yield the output for the page `response`. Override this to clean or drop `item`."""
        yield item

    def extract_item(self, response: HtmlResponse) -> Any:
        """Return the item of `response` in `item_format`, or None if its template has none."""
        document = _parse_document(response)
        template = recognize_page(self.site_model["templates"], document)
        return self._convert_item(template, self._extract_nested_item(template, document), document)

    def _extract_nested_item(self, template: Any, document: Document) -> dict[str, Any] | None:
        extractor = template and self._extractors.get(template["cluster"])
        return extractor.extract_item(document, template["cluster"]) if extractor else None

    def _convert_item(self, template: Any, nested_item: Any, document: Document) -> Any:
        if not nested_item or self.item_format == "nested":
            return nested_item
        if self.item_format == "typed":
            return build_typed_item(self._specs[template["cluster"]], nested_item)
        return extract_standard_item(template["item"], document) if "item" in template else None

    def _record_page(self, url: str, template: Any, nested_item: dict[str, Any] | None) -> None:
        self._page_count += 1
        self.crawler.stats.inc_value(f"templates/{template['name'] if template else 'unknown'}")
        shape = compute_shapes(url, self._link_filter.vocabulary)[0]
        if expected_template := self.site_model["expected_templates"].get(shape):
            self.monitor.record_recognition(expected_template, has_item=bool(nested_item))
        if nested_item:
            spec = self._specs[template["cluster"]]
            self.monitor.record_item(template["name"], spec, nested_item)
        is_fruitless = not self.monitor.item_count and self._page_count >= _MAX_PAGES_WITHOUT_ITEMS
        if is_fruitless and any(self.monitor.find_failures()):
            raise CloseSpider("pages are not recognized", error=True)

    def record_failure(self, failure: Failure) -> None:
        response = getattr(failure.value, "response", None)
        request: Request = getattr(failure, "request")  # noqa: B009 (Scrapy adds the attribute)
        if response is None and failure.check(IgnoreRequest):  # type: ignore[no-untyped-call]
            return
        self.crawler.stats.inc_value("pages/failed")
        self.frontier.traps.record_no_page(self.frontier.get_link(request.url), is_file=False)
        if response is None or response.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
            reason = f"HTTP {response.status}" if response else repr(failure.value)
            self.logger.warning("%s gave no page: %s", request.url, reason)
        if response and response.status in OVERLOAD_STATUSES:
            self._overload_count += 1
            if self._overload_count >= _MAX_CONSECUTIVE_OVERLOADS:
                raise CloseSpider(f"the site keeps returning HTTP {response.status}", error=True)

    def _request_deferred_urls(self) -> None:
        urls = self.frontier.release_deferred_urls()
        for url in urls:
            self.crawler.engine.crawl(self.build_page_request(url).replace(dont_filter=True))
        if urls:
            raise DontCloseSpider

    def _report_health(self, reason: str) -> None:
        stats = self.crawler.stats
        for path, coverage in self.monitor.compute_coverage().items():
            stats.set_value(f"coverage/{path}", coverage)
        for rule_name, url_count in self.frontier.count_skipped_urls().items():
            stats.set_value(f"skipped/{rule_name}", url_count)
        failures = list(self.monitor.find_failures())
        if reason == "finished" and not self.monitor.item_count:
            failures.append(f"none of {self._page_count} pages gave an item")
        for message in failures:
            self.logger.error("%s: the site may have changed, so export the spider again", message)
        if failures:
            stats.set_value("finish_reason_error", True)  # Scrapy's commands then exit with 1


def _parse_document(response: HtmlResponse) -> Document:
    # Not `response.selector`, whose tree callers may still use after the frontier has edited this.
    return Document(Selector(text=response.text, type="html").root, response.url)
