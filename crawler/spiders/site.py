"""The spider that crawls one site into the store."""

from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from http import HTTPStatus
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    CloseSpider,
    DecompressionError,
    DontCloseSpider,
    IgnoreRequest,
    UsageError,
)
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import create_looping_call
from twisted.python.failure import Failure

from clustering.dom.parser import MAX_PAGE_BYTES
from clustering.errors import PagekinError
from clustering.runtime.urls import normalize_url, split_url
from crawler.crawling.captures import build_capture
from crawler.crawling.context import CrawlContext, CrawlResources
from crawler.crawling.entries import DEFAULT_SITEMAP_PATH, ENTRY_META_KEY, FrontierEntry
from crawler.crawling.opening import open_crawl
from crawler.crawling.options import CrawlOptions
from crawler.crawling.sitemaps import MAX_SITEMAP_BYTES, has_sitemap_root, is_sitemap_url
from crawler.crawling.summary import CrawlError, CrawlSummary, SiteMovedError
from crawler.items import Capture, PageItem, SkippedUrl
from crawler.middlewares.errors import REDIRECT_LOOP_REASON, describe_download_error, is_size_error
from crawler.middlewares.robots import RobotsError, RobotsRules, robots_txt_fetched
from crawler.middlewares.throttle import RETRY_AFTER_CLOSE_REASON, ThrottleMiddleware
from crawler.options.crawl import parse_spider_arguments
from crawler.spiders.base import OptionsSpider
from crawler.spiders.configuration import (
    apply_options,
    build_settings,
    check_settings,
    merge_settings,
)
from crawler.spiders.runner import run_spider
from crawler.store.database import Database
from crawler.store.frontier import UrlSource
from crawler.store.opening import open_store
from crawler.store.sites import SettingChanges
from crawler.system.console import Progress, log_message
from crawler.system.workers import Workers, start_workers

_TICK_SECONDS = 0.5


class SiteSpider(OptionsSpider):
    """`scrapy crawl site -a url=shop.example -a max_pages=200` takes `pagekin crawl`'s options."""

    name = "site"

    def __init__(self, context: CrawlContext, exit_stack: ExitStack | None = None) -> None:
        super().__init__()
        self.context, self.options, self.site = context, context.options, context.options.site
        self._exit_stack = exit_stack  # set if the spider opened its own store
        self._ticker = create_looping_call(self._run_periodic_tasks)

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        settings.set("SCHEDULER", "crawler.scheduler.FrontierScheduler", "spider")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """Take `options` and `resources`, or else the text arguments of `scrapy crawl`."""
        if isinstance(kwargs.get("resources"), CrawlResources):
            context = _build_context(crawler, kwargs["options"], kwargs["resources"])
            spider = super().from_crawler(crawler, context)
        else:
            with ExitStack() as exit_stack:
                context = _open_context(crawler, kwargs, exit_stack)
                spider = super().from_crawler(crawler, context, exit_stack.pop_all())
        crawler.signals.connect(spider.enqueue_sitemaps, robots_txt_fetched)
        crawler.signals.connect(spider.resume_or_finish, signals.spider_idle)
        return spider

    async def start(self) -> AsyncIterator[Request]:
        self._ticker.start(_TICK_SECONDS, now=False)
        context, frontier = self.context, self.context.frontier
        with context.capture_error():
            for url in self.options.start_urls:
                may_request = context.needs_new_pages or self.options.refresh
                if may_request and not frontier.is_start_url(url):
                    url = await self.resolve_scheme(url)
                    source = UrlSource.SITEMAP if is_sitemap_url(url) else UrlSource.START
                    if (entry := frontier.discover_url(url, source)) and entry.skip_reason:
                        context.stats.record_start_error(entry, entry.skip_reason)
                    for request in self._build_new_requests():
                        yield request

    async def parse(self, response: Response) -> AsyncIterator[Request | PageItem]:
        """Yield a request for each new URL in `response`, and then its item if it is a page."""
        assert response.request
        entry: FrontierEntry = response.meta.pop(ENTRY_META_KEY)
        outcomes = self.context.outcomes
        with self.context.capture_error():
            capture = build_capture(entry.url, response, response.request)
            if _may_be_sitemap(entry, response, capture):
                sitemap = await self.context.parse_sitemap(response.body, entry.url)
                if entry.is_sitemap or sitemap.page_urls or sitemap.sitemap_urls:
                    for listed_entry in outcomes.record_sitemap(entry, sitemap):
                        yield self.build_request(listed_entry)
                    return
            if page_capture := outcomes.record_response(entry, response.status, capture):
                result = await self.context.analyze_page(page_capture.page)
                if outcomes.record_analysis(entry, page_capture, result) and result.analysis:
                    for request in self._build_new_requests():
                        yield request
                    yield PageItem.from_capture(page_capture, result.analysis.title)

    def record_failure(self, failure: Failure) -> None:
        """The errback of every frontier request."""
        request: Request = failure.request  # type: ignore[attr-defined]
        entry, error = request.meta.pop(ENTRY_META_KEY, None), failure.value
        context, outcomes = self.context, self.context.outcomes
        if error is None or entry not in outcomes.open_entries or not self.crawler.engine.running:
            return  # the entry stays pending
        reason = describe_download_error(error, request)
        if isinstance(error, PagekinError):
            context.fail(error)
        elif isinstance(error, RobotsError):
            outcomes.record_exclusion(entry, reason)
            if error.is_unreachable and entry.url.startswith(f"{context.state.origin or '-'}/"):
                context.fail(CrawlError(f"cannot crawl {self.site}: {reason}"))
        elif (
            isinstance(error, DecompressionError)
            or is_size_error(error)
            or reason == REDIRECT_LOOP_REASON
        ):
            outcomes.record_no_page(entry, reason, is_file=is_size_error(error))
        else:
            outcomes.record_failure(entry, reason)

    def build_request(self, entry: FrontierEntry) -> Request:
        meta = {ENTRY_META_KEY: entry, "verbatim_url": True, "download_maxsize": self._max_size}
        if entry.source >= UrlSource.START:
            meta["may_be_sitemap"] = True
            if self._max_size == MAX_PAGE_BYTES:
                meta["download_maxsize"] = MAX_SITEMAP_BYTES
        if entry.is_sitemap:
            meta |= {"allow_offsite": True, "site_url": self.options.start_urls[0]}
        return Request(entry.url, self.parse, errback=self.record_failure, meta=meta)

    def _build_new_requests(self) -> Iterator[Request]:
        return map(self.build_request, self.context.frontier.take_new_offers())

    def enqueue_sitemaps(self, origin: str, rules: RobotsRules) -> None:
        """Request the sitemaps that the robots.txt of `origin` names, or else the default one."""
        if rules.exception or not self.crawler.engine.running:
            return
        if not self.context.scope.is_on_site(origin):
            return
        if rules.crawl_delay > self.options.delay and not self.options.ignore_robots:
            log_message(
                f"{self.site} asks for {rules.crawl_delay:g} s between requests (Crawl-delay)"
            )
        declared_urls = rules.sitemap_urls
        for href in declared_urls or [DEFAULT_SITEMAP_PATH]:
            url = normalize_url(f"{origin}/", href)
            frontier = self.context.frontier
            if url and (entry := frontier.discover_url(url, UrlSource.SITEMAP, allow_offsite=True)):
                entry.is_in_robots_txt = bool(declared_urls)
        for request in self._build_new_requests():
            self.crawler.engine.crawl(request)

    def build_probe_request(self) -> Request:
        """Return a request for a page that the site has served, to tell whether it still does."""
        meta = dict.fromkeys(("verbatim_url", "dont_cache", "dont_redirect", "dont_retry"), True)
        url = self.context.ban_detector.probe_url
        return Request(url, self.parse_probe, errback=self.record_probe_failure, meta=meta)

    async def parse_probe(self, response: Response) -> None:
        assert response.request
        is_served = response.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
        capture = build_capture(response.url, response, response.request)
        if isinstance(capture, Capture):
            scan = (await self.context.analyze_page(capture.page)).scan
            is_served = not (scan and scan.is_challenge)
        if is_served:
            self.context.is_probing = False
            self.context.ban_detector.record_probe_success()
            if throttle := self._get_throttle():
                throttle.reset_backoff()
        else:
            self._handle_failed_probe(response.status)

    def record_probe_failure(self, failure: Failure) -> None:
        if self.crawler.engine.running:
            is_ignored = isinstance(failure.value, IgnoreRequest)
            self._handle_failed_probe(HTTPStatus.FORBIDDEN if is_ignored else None)

    def _handle_failed_probe(self, status: int | None) -> None:
        self.context.is_probing = False
        if not self.context.ban_detector.may_recover(status, self._get_pause_seconds()):
            self.context.fail_as_blocked(self.context.ban_detector.reason)

    def _get_throttle(self) -> ThrottleMiddleware | None:
        return self.crawler.get_downloader_middleware(ThrottleMiddleware)

    def _get_pause_seconds(self) -> float:
        throttle = self._get_throttle()
        return throttle.pause_seconds if throttle else 0.0

    def _run_periodic_tasks(self) -> None:
        self.context.run_periodic_tasks(self._get_pause_seconds())
        self.context.on_change()

    def resume_or_finish(self) -> None:
        """Keep the idle spider open if the frontier has more; else close it with the result."""
        if self.context.resume_when_idle():
            raise DontCloseSpider
        self.context.close("finished")
        try:
            self.context.build_summary()
        except Exception:
            raise CloseSpider("failed", error=True) from None

    def closed(self, reason: str) -> None:
        if self._ticker.running:
            self._ticker.stop()
        if reason.startswith(RETRY_AFTER_CLOSE_REASON):
            self.context.fail_as_blocked(reason)
        self.context.close(reason)
        if self._exit_stack:
            try:
                with self._exit_stack:
                    for line in self.context.build_summary().format_lines():
                        self.logger.info(line)
            except PagekinError as error:
                self.logger.error(str(error))

    @cached_property
    def _max_size(self) -> int:
        return self.settings.getint("DOWNLOAD_MAXSIZE")


def crawl_site(
    store: Database,
    options: CrawlOptions,
    workers: Workers,
    progress: Progress,
    changes: SettingChanges,
) -> CrawlSummary:
    """Crawl one site, resuming any earlier crawl. Any thread may call this, repeatedly.

    Raises LeaseHeldError if another process is crawling the site, and CrawlError if the site
    returns no page or blocks the crawl. Pages that were stored by then are kept.
    """
    settings = build_settings(options)
    try:
        with open_crawl(store, options, workers, progress, changes) as (site_options, resources):
            spider = run_spider(SiteSpider, settings, options=site_options, resources=resources)
            return spider.context.build_summary()
    except SiteMovedError as error:
        origin = split_url(error.url)[0]
        other_urls = (origin + url[len(split_url(url)[0]) :] for url in options.start_urls[1:])
        options = replace(options, start_urls=(error.url, *other_urls))
    return crawl_site(store, options, workers, progress, changes)


def _may_be_sitemap(
    entry: FrontierEntry, response: Response, capture: Capture | SkippedUrl
) -> bool:
    if response.status != HTTPStatus.OK or entry.source < UrlSource.START:
        return False
    return entry.is_sitemap or isinstance(capture, SkippedUrl) or has_sitemap_root(response.body)


def _build_context(
    crawler: Crawler, options: CrawlOptions, resources: CrawlResources
) -> CrawlContext:
    options = merge_settings(options, crawler.settings)
    return CrawlContext(options, resources, crawler.settings.getint("RETRY_TIMES"))


def _open_context(
    crawler: Crawler, arguments: dict[str, str], exit_stack: ExitStack
) -> CrawlContext:
    """Return the context for the `-a` `arguments`. `exit_stack` closes its store and workers."""
    try:
        db, plans, changes = parse_spider_arguments(arguments)
        if len(plans) > 1:
            raise PagekinError("a spider crawls one site: for several, use `pagekin crawl`")
        apply_options(crawler.settings, plans[0])
        check_settings(crawler.settings, plans[0])
        workers = exit_stack.enter_context(start_workers())
        store = exit_stack.enter_context(open_store(db, create=True))
        crawl = open_crawl(store, plans[0], workers, Progress(), changes)
        return _build_context(crawler, *exit_stack.enter_context(crawl))
    except PagekinError as error:
        raise UsageError(str(error), print_help=False) from None
