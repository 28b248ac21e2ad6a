"""Keep every request on the site."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from crawler.crawling.scope import OFF_SITE_REASON, Scope, is_https_upgrade
from crawler.middlewares.base import OptionsMiddleware


class ScopeMiddleware(OptionsMiddleware):
    """Ignores requests to another host or port, unless they have `meta["allow_offsite"]`.

    Scrapy's OffsiteMiddleware disregards ports, admits subdomains and exempts `dont_filter`.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._scope = Scope(self.options)

    def process_request(self, request: Request) -> None:
        url, meta = request.url, request.meta
        if self._scope.is_on_site(url):
            if "script_headers" in meta:  # a rendered page's request, which the frontier never saw
                self._check_script_request(request)
        elif not meta.get("allow_offsite"):
            redirect_urls = meta.get("redirect_urls")
            if not redirect_urls:
                raise IgnoreRequest(OFF_SITE_REASON)
            if not is_https_upgrade(redirect_urls[0], url):
                raise IgnoreRequest(f"it redirects to another site, {url.partition('?')[0]}")
        elif "site_url" in meta:
            meta["dont_obey_robotstxt"] = True  # the other host is not being crawled

    def _check_script_request(self, request: Request) -> None:
        request.meta.pop("dont_obey_robotstxt", None)  # from an earlier hop off the site
        if self._scope.is_unsafe_url(request.url):
            raise IgnoreRequest("a request that may change state")
