"""What the spiders share."""

from scrapy import Spider

from clustering.errors import PagekinError
from clustering.runtime.urls import normalize_url, split_url
from crawler.crawling.options import CrawlOptions
from crawler.crawling.scope import is_loopback_url
from crawler.middlewares.errors import is_certificate_error, is_dns_error
from crawler.middlewares.robots import RobotsMiddleware

_HTTPS_PORTS = ("443", "8443")


class OptionsSpider(Spider):
    """A spider whose `options` configure the middlewares."""

    options: CrawlOptions

    async def resolve_scheme(self, url: str) -> str:
        """Return `url`; if it starts with `//`, under the scheme on which robots.txt responds."""
        if not url.startswith("//"):
            return url
        port = split_url(url)[0].rpartition("]")[2].partition(":")[2]
        prefers_http = port not in _HTTPS_PORTS and (is_loopback_url(url) or bool(port))
        schemes = ("http:", "https:") if prefers_http else ("https:", "http:")
        candidate_urls = [normalize_url("", scheme + url) or "" for scheme in schemes]
        robots = self.crawler.get_downloader_middleware(RobotsMiddleware)
        if robots is None:
            raise PagekinError("a start URL needs a scheme while RobotsMiddleware is disabled")
        for candidate_url in candidate_urls:
            error = (await robots.fetch_rules(candidate_url)).exception
            # An untrusted certificate is no reason to fall back to HTTP.
            if error is None or is_certificate_error(error) or is_dns_error(error):
                return candidate_url
        return candidate_urls[0]
