"""Run a page's scripts in Chromium, which makes no request of its own.

scrapy-playwright only launches the browser. Its download handler follows redirects unchecked, so
each request of a page is intercepted and sent through Scrapy's downloader and every middleware.
"""

import asyncio
import shutil
from contextlib import suppress
from http import HTTPStatus
from importlib.resources import files

from playwright import async_api as playwright
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.settings import Settings
from scrapy_playwright.handler import Config
from scrapy_playwright.provider import PlaywrightBrowserProvider

from clustering.errors import PagekinError
from clustering.runtime.urls import normalize_url
from crawler.crawling.options import CrawlOptions
from crawler.crawling.scope import is_loopback_url
from crawler.middlewares.browser_cookies import CookieSynchronizer
from crawler.settings import SCRIPT_DOWNLOAD_SLOT

HTML_CONTENT_TYPE = "text/html; charset=utf-8"

_EXECUTABLES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
# A page that polls its server is never idle, and is serialized after this long.
_MAX_IDLE_WAIT_SECONDS = 8
_MAX_TABS = 4
_MAX_CACHED_SCRIPTS = 200
_FETCHED_RESOURCE_TYPES = ("script", "xhr", "fetch")
_FETCHED_METHODS = ("GET", "HEAD", "POST")
_MIDDLEWARE_HEADERS = ("accept-encoding", "user-agent", "cookie", "host", "content-length")
# The body has been decoded, and cookies are copied from the jar.
_DROPPED_HEADERS = ("content-encoding", "content-length", "transfer-encoding", "set-cookie")


class Browser:
    """One Chromium process, launched for the first page."""

    def __init__(self, crawler: Crawler, options: CrawlOptions) -> None:
        self._crawler, self._options = crawler, options
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._serializer = files(__package__).joinpath("serialize_page.js").read_text("utf-8")
        self._cookies = CookieSynchronizer(crawler)
        self._provider: PlaywrightBrowserProvider | None = None
        self._launch: asyncio.Task[playwright.BrowserContext] | None = None
        self._tab_semaphore = asyncio.Semaphore(_MAX_TABS)
        self._sources: dict[playwright.Page, str] = {}  # until the tab requests its document
        self._navigation_urls: dict[playwright.Page, str] = {}
        self._scripts: dict[str, Response] = {}

    async def render_page(self, url: str, source: str) -> tuple[str, str]:
        """Return the final URL and HTML of the page at `url` whose markup is `source`."""
        context = await self._get_context()
        async with self._tab_semaphore:
            try:
                await self._cookies.synchronize(context)
                tab = await context.new_page()
            except playwright.Error:
                raise PagekinError("--render failed: Chromium has stopped") from None
            self._sources[tab] = source
            try:
                html = await asyncio.wait_for(self._load_page(tab, url), self._timeout)
                await self._cookies.synchronize(context)
            except (playwright.Error, TimeoutError):
                raise IgnoreRequest("its scripts did not finish") from None
            finally:
                final_url = self._navigation_urls.pop(tab, url)
                with suppress(playwright.Error):
                    await tab.close()
        return final_url, html

    async def close(self) -> None:
        if self._provider:
            with suppress(Exception):  # Ctrl-C reaches the browser's driver first
                await self._provider.close()

    async def _get_context(self) -> playwright.BrowserContext:
        self._launch = self._launch or asyncio.create_task(self._create_context())
        try:
            return await asyncio.shield(self._launch)
        except playwright.Error as error:
            cause = error.message.partition("\n")[0]
            raise PagekinError(f"--render needs Chromium, which did not start: {cause}") from None

    async def _create_context(self) -> playwright.BrowserContext:
        launch_options = {
            "executable_path": next(filter(None, map(shutil.which, _EXECUTABLES)), None),
            "chromium_sandbox": True,
        }
        config = Config.from_settings(Settings({"PLAYWRIGHT_LAUNCH_OPTIONS": launch_options}))
        self._provider = PlaywrightBrowserProvider(config)
        await self._provider.start()
        try:
            browser: playwright.Browser = await self._provider.launch_browser()
        except playwright.Error:  # the sandbox is unavailable to root and in most containers
            config.launch_options["chromium_sandbox"] = False
            browser = await self._provider.launch_browser()
        context = await browser.new_context(
            user_agent=self._crawler.settings["USER_AGENT"] or None,
            service_workers="block",
            accept_downloads=False,
        )
        if is_loopback_url(self._options.start_urls[0]):
            with suppress(playwright.Error):  # older browsers have no such permission
                await context.grant_permissions(["local-network-access"])
        await context.route("**", self._route_request)
        await context.route_web_socket("**", lambda socket: None)
        return context

    async def _load_page(self, tab: playwright.Page, url: str) -> str:
        await tab.goto(url, wait_until="commit", timeout=0)
        with suppress(playwright.Error):
            wait_seconds = min(_MAX_IDLE_WAIT_SECONDS, self._timeout / 2)
            await tab.wait_for_load_state("networkidle", timeout=wait_seconds * 1000)
        if self._navigation_urls.get(tab, url) != url:
            return ""
        return await tab.evaluate(self._serializer) or await tab.content()

    async def _route_request(self, route: playwright.Route, request: playwright.Request) -> None:
        with suppress(playwright.Error):  # the tab may have closed
            url, resource_type = normalize_url("", request.url), request.resource_type
            if resource_type == "document":
                await self._route_navigation(route, request, url)
            elif resource_type == "stylesheet":
                await route.fulfill(content_type="text/css")  # scripts may wait for it
            elif url and resource_type in _FETCHED_RESOURCE_TYPES:
                await self._route_subrequest(route, request, url)
            else:
                await route.abort()

    async def _route_navigation(
        self, route: playwright.Route, request: playwright.Request, url: str | None
    ) -> None:
        try:
            tab = request.frame.page if request.frame.parent_frame is None else None
        except playwright.Error:  # a pop-up has no frame yet
            tab = None
        if tab in self._sources:
            await route.fulfill(content_type=HTML_CONTENT_TYPE, body=self._sources.pop(tab))
            return
        if tab and url and request.method == "GET":
            self._navigation_urls[tab] = url
        await route.fulfill(status=HTTPStatus.NO_CONTENT)  # the tab keeps its document

    async def _route_subrequest(
        self, route: playwright.Route, request: playwright.Request, url: str
    ) -> None:
        response = self._scripts.get(url) or await self._download_subrequest(request, url)
        if not response or response.status in range(300, 400):
            await route.abort()  # the browser would follow a redirect without interception
            return
        is_script = request.resource_type == "script" and response.status == HTTPStatus.OK
        if is_script and len(self._scripts) < _MAX_CACHED_SCRIPTS:
            self._scripts[url] = Response(url, headers=response.headers, body=response.body)
        # Without this header, Playwright would allow every cross-origin read.
        headers = {"access-control-allow-origin": "null"}
        for name, value in response.headers.to_unicode_dict().items():
            if str(name).lower() not in _DROPPED_HEADERS:
                headers[str(name).lower()] = value
        await route.fulfill(status=response.status, headers=headers, body=response.body)

    async def _download_subrequest(self, request: playwright.Request, url: str) -> Response | None:
        """Return the response to a script's `request`, or None if it fails or is not allowed."""
        if request.method not in _FETCHED_METHODS:
            return None
        headers = {k: v for k, v in request.headers.items() if k not in _MIDDLEWARE_HEADERS}
        meta = {
            "script_headers": headers,
            "site_url": self._options.start_urls[0],
            "download_slot": SCRIPT_DOWNLOAD_SLOT,
            "allow_offsite": True,
            "autothrottle_dont_adjust_delay": True,
            "dont_throttle": True,
            "dont_retry": True,
            "verbatim_url": True,
        }
        body = request.post_data_buffer
        context = await self._get_context()
        await self._cookies.synchronize(context)
        try:
            response = await self._crawler.engine.download_async(
                Request(url, NO_CALLBACK, request.method, headers, body, meta=meta)
            )
        except Exception:  # the script sees a network error
            return None
        await self._cookies.synchronize(context)
        return response
