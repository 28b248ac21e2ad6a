"""`--render`: replace each page with the document that its scripts produce."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response
from w3lib.encoding import html_to_unicode

from clustering.errors import PagekinError
from crawler.crawling.captures import build_capture
from crawler.crawling.entries import ENTRY_META_KEY
from crawler.items import Capture
from crawler.middlewares.base import OptionsMiddleware
from crawler.store.frontier import UrlSource


class RenderingMiddleware(OptionsMiddleware):
    """Renders the responses of frontier URLs. A script's navigation becomes a redirect."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.options.render:
            raise NotConfigured
        try:
            from crawler.middlewares.browser import HTML_CONTENT_TYPE, Browser
        except ImportError:
            raise PagekinError("--render needs the extra: install pagekin[render]") from None
        self._browser, self._content_type = Browser(crawler, self.options), HTML_CONTENT_TYPE
        crawler.signals.connect(self._browser.close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Response:
        entry = request.meta.get(ENTRY_META_KEY)
        if not entry or entry.source == UrlSource.SITEMAP:
            return response
        capture = build_capture(entry.url, response, request)
        if not isinstance(capture, Capture):
            return response
        page = capture.page
        source = html_to_unicode(page.content_type, page.body, url=page.url)[1]
        url, html = await self._browser.render_page(page.url, source)
        if url != page.url:
            return Response(response.url, status=302, headers={"Location": url})
        headers = {"Content-Type": self._content_type}
        return HtmlResponse(response.url, headers=headers, body=html.encode(errors="replace"))
