"""Scrapy settings, for `scrapy crawl site` and the `pagekin` command alike.

Components are registered in the `*_BASE` settings, so that `-s DOWNLOADER_MIDDLEWARES=...` and the
like add to them instead of replacing them.
"""

import os
from importlib.metadata import version

from scrapy.settings import default_settings as scrapy_defaults

# Or Scrapy's cookie middleware would download the public suffix list; tldextract bundles one.
os.environ.setdefault("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")

BOT_NAME = "pagekin"
SPIDER_MODULES = ["crawler.spiders"]
USER_AGENT = f"pagekin/{version('pagekin')} (finds a site's page templates)"
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

_STOCK = "scrapy.downloadermiddlewares"
DOWNLOADER_MIDDLEWARES_BASE = {
    **scrapy_defaults.DOWNLOADER_MIDDLEWARES_BASE,
    f"{_STOCK}.offsite.OffsiteMiddleware": None,
    f"{_STOCK}.robotstxt.RobotsTxtMiddleware": None,
    f"{_STOCK}.httpcompression.HttpCompressionMiddleware": None,
    f"{_STOCK}.httpproxy.HttpProxyMiddleware": None,
    "crawler.middlewares.scope.ScopeMiddleware": 50,
    "crawler.middlewares.addresses.PrivateAddressMiddleware": 90,
    "crawler.middlewares.robots.RobotsMiddleware": 100,
    # A response is decoded, then rendered, and then seen by RedirectMiddleware at 600.
    "crawler.middlewares.rendering.RenderingMiddleware": 602,
    "crawler.middlewares.compression.StrictCompressionMiddleware": 604,
    "crawler.middlewares.credentials.CredentialsMiddleware": 690,
    "crawler.middlewares.proxy.ProxyMiddleware": 749,
    # After HttpCacheMiddleware at 900, so that a cached response is not delayed.
    "crawler.middlewares.throttle.ThrottleMiddleware": 950,
    "crawler.middlewares.ban_detection.BanDetectionMiddleware": 960,
}
DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS = True
SPIDER_MIDDLEWARES_BASE = {
    **scrapy_defaults.SPIDER_MIDDLEWARES_BASE,
    "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": None,  # every status is recorded
}
EXTENSIONS_BASE = {**scrapy_defaults.EXTENSIONS_BASE, "crawler.extensions.NonHtmlFilter": 0}
# After any pipeline that a user adds, which can therefore drop a page.
ITEM_PIPELINES_BASE = {"crawler.pipelines.StorePipeline": 1000}

ROBOTSTXT_OBEY = True
ROBOTSTXT_USER_AGENT = "pagekin"
DOWNLOAD_DELAY_JITTER = 0
CONCURRENT_REQUESTS_PER_DOMAIN = 128  # CONCURRENT_REQUESTS is the limit
# The requests of a rendered page's scripts are not delayed.
SCRIPT_DOWNLOAD_SLOT = "scripts"
DOWNLOAD_SLOTS = {SCRIPT_DOWNLOAD_SLOT: {"delay": 0, "concurrency": 8}}

RETRY_HTTP_CODES = [408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524]
# A timeout is retried by the next crawl; at once, it would hold a slot for minutes.
RETRY_EXCEPTIONS = [
    "scrapy.exceptions.CannotResolveHostError",
    "scrapy.exceptions.DownloadConnectionRefusedError",
    "scrapy.exceptions.DownloadFailedError",
    "scrapy.exceptions.ResponseDataLossError",
    OSError,
]
RETRY_GIVE_UP_LOG_LEVEL = "DEBUG"  # `pagekin skipped` lists these URLs
HTTPCACHE_STORAGE = "crawler.middlewares.http_cache.AnonymousCacheStorage"
HTTPCACHE_IGNORE_HTTP_CODES = [304, 401, 403, 407, *RETRY_HTTP_CODES]
REDIRECT_MAX_TIMES = 10
METAREFRESH_ENABLED = False  # the page is stored, and its target is one of its links
REFERER_ENABLED = False
URLLENGTH_LIMIT = 0  # the frontier has its own limit, and reports the URLs above it
RESPONSE_MAX_ACTIVE_SIZE = 64 * 2**20

DOWNLOAD_VERIFY_CERTIFICATES = True
# Each of these would open a port that runs code.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

LOG_LEVEL = "INFO"
LOG_LEVELS = {f"{_STOCK}.redirect": "ERROR"}  # it warns that REFERER_ENABLED is off
LOG_VERSIONS: list[str] = []
WARN_ON_GENERATOR_RETURN_VALUE = False
