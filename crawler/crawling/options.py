"""The options of a crawl."""

from dataclasses import dataclass, field

from clustering.runtime.urls import get_site_name

DEFAULT_MAX_PAGES = 1000
DEFAULT_DELAY = 0.25
DEFAULT_CONCURRENCY = 4
DEFAULT_TIMEOUT = 30.0
# Requests in flight count towards those that are repeated after a crash.
MAX_CONCURRENCY = 128


@dataclass(frozen=True)
class Cookie:
    name: str
    value: str = field(repr=False)
    domain: str = ""  # a leading dot includes subdomains; empty means the crawled site
    path: str = "/"
    is_secure: bool = False
    is_http_only: bool = True  # if so, it is hidden from a rendered page's scripts


@dataclass(frozen=True)
class CrawlOptions:
    """The crawl of one site. A start URL that begins with `//` is tried with both schemes."""

    start_urls: tuple[str, ...]
    max_pages: int = DEFAULT_MAX_PAGES  # of the site in the store; 0 for no limit
    delay: float = DEFAULT_DELAY
    concurrency: int = DEFAULT_CONCURRENCY
    timeout: float = DEFAULT_TIMEOUT
    until_stable: bool = False
    refresh: bool = False
    accept_identical: bool = False
    render: bool = False
    clusters: tuple[str, ...] = ()
    subdomains: bool = False
    prefixes: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    allowed_links: tuple[str, ...] = ()
    ignore_robots: bool = False
    user_agent: str = ""
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    cookies: tuple[Cookie, ...] = field(default=(), repr=False)
    proxy: str = field(default="", repr=False)
    scrapy_settings: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    has_credential_settings: bool = False  # Scrapy's settings or components may authenticate

    @property
    def site(self) -> str:
        url = self.start_urls[0]
        return get_site_name(f"https:{url}" if url.startswith("//") else url)

    @property
    def has_secret_headers(self) -> bool:
        return any(not name.lower().startswith("accept") for name, _ in self.headers)

    @property
    def has_credentials(self) -> bool:
        """Whether requests may be authenticated, so that following a link may change state."""
        return self.has_secret_headers or bool(self.cookies) or self.has_credential_settings
