"""Keep the browser's cookies equal to those in Scrapy's jar, for `document.cookie`."""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, Error
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http.cookies import CookieJar

from crawler.crawling.options import Cookie
from crawler.middlewares.credentials import build_jar_cookie

CookieKey = tuple[str, str, str]  # domain in the jar, path, name


class CookieSynchronizer:
    """Copies changes in both directions. HttpOnly cookies stay out of the browser."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._lock = asyncio.Lock()
        self._shared_values: dict[CookieKey, str] = {}  # as of the last synchronization

    async def synchronize(self, context: BrowserContext) -> None:
        if middleware := self._crawler.get_downloader_middleware(CookiesMiddleware):
            async with self._lock:
                await self._copy_to_jar(context, middleware.jars[None])
                await self._copy_to_browser(context, middleware.jars[None])

    async def _copy_to_jar(self, context: BrowserContext, jar: CookieJar) -> None:
        values: dict[CookieKey, str] = {}
        for record in await context.cookies():
            domain = record["domain"] if "." in record["domain"] else f"{record['domain']}.local"
            key = domain, record["path"], record["name"]
            values[key] = record["value"]
            if self._shared_values.get(key) != record["value"]:
                cookie = Cookie(record["name"], record["value"], path=key[1], is_http_only=False)
                jar.set_cookie(build_jar_cookie(cookie, domain, is_secure=record["secure"]))
        for key in self._shared_values.keys() - values.keys():
            with suppress(KeyError):
                jar.clear(*key)
        self._shared_values = values

    async def _copy_to_browser(self, context: BrowserContext, jar: CookieJar) -> None:
        cookies = {
            (cookie.domain, cookie.path, cookie.name): cookie
            for cookie in jar
            if "httponly" not in map(str.lower, vars(cookie)["_rest"])
        }
        for key in self._shared_values.keys() - cookies.keys():
            del self._shared_values[key]
            await context.clear_cookies(
                domain=_get_browser_domain(key[0]), path=key[1], name=key[2]
            )
        for key, cookie in cookies.items():
            value = cookie.value or ""
            if self._shared_values.get(key) != value:
                record: Any = {"name": cookie.name, "value": value, "secure": cookie.secure}
                record |= {"domain": _get_browser_domain(cookie.domain), "path": cookie.path}
                with suppress(Error):  # Chromium rejects some cookies that the jar accepts
                    await context.add_cookies([record])
                    self._shared_values[key] = value


def _get_browser_domain(jar_domain: str) -> str:
    return jar_domain.removesuffix(".local") if jar_domain.count(".") == 1 else jar_domain
