"""Choose each request's proxy."""

from typing import Self
from urllib.request import proxy_bypass

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware

from clustering.runtime.urls import get_hostname, split_url
from crawler.crawling.scope import is_loopback_url
from crawler.middlewares.base import get_crawl_options


class ProxyMiddleware(HttpProxyMiddleware):
    """Uses `meta["proxy"]`, else `--proxy`, else the proxy in the environment.

    Unlike Scrapy's, it honours ports in `no_proxy`, and loopback bypasses the environment's proxy.
    """

    _default_proxy = ""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        middleware._default_proxy = get_crawl_options(crawler).proxy
        return middleware

    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        if self._default_proxy:
            request.meta.setdefault("proxy", self._default_proxy)
        if "proxy" in request.meta or (self.proxies and not _is_proxy_bypassed(request.url)):
            super().process_request(request)
        else:
            request.headers.pop(b"Proxy-Authorization", None)


def _is_proxy_bypassed(url: str) -> bool:
    netloc = split_url(url)[0].partition("//")[2]
    if netloc.rpartition("]")[2].count(":") == 0:
        netloc += ":443" if url.startswith("https:") else ":80"
    return is_loopback_url(url) or bool(proxy_bypass(netloc) or proxy_bypass(get_hostname(url)))
