"""Send the user's headers and cookies to the site, and to no other origin."""

from http import cookiejar

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from clustering.runtime.urls import get_hostname, get_site_name
from crawler.crawling.options import Cookie
from crawler.crawling.scope import Scope, is_loopback_url
from crawler.middlewares.base import OptionsMiddleware

# The only headers of a request that the site directs to another host.
_PUBLIC_HEADERS = frozenset(
    (b"Accept", b"Accept-Encoding", b"Accept-Language", b"Proxy-Authorization", b"User-Agent")
)


class CredentialsMiddleware(OptionsMiddleware):
    """Adds or removes credentials on each hop, since a redirect copies the request's headers.

    Cookies are put in the jar of Scrapy's CookiesMiddleware, which must run after this one.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        start_urls = self.options.start_urls
        self._scope = Scope(self.options)
        self._allows_http = is_loopback_url(start_urls[0]) or any(
            url.startswith("http:") for url in start_urls
        )
        # The default policy would send a host-only cookie to subdomains.
        strictness = cookiejar.DefaultCookiePolicy.DomainStrictNonDomain
        self._jar = CookieJar(cookiejar.DefaultCookiePolicy(strict_ns_domain=strictness))
        self._initial_cookies: list[cookiejar.Cookie] = []
        for cookie in self.options.cookies:
            for domain in self._list_domains(cookie):
                is_secure = cookie.is_secure or not self._allows_http
                jar_cookie = build_jar_cookie(cookie, domain, is_secure=is_secure)
                self._jar.set_cookie(jar_cookie)
                self._initial_cookies.append(jar_cookie)
        crawler.signals.connect(self._install_jar, signals.spider_opened)

    def process_request(self, request: Request) -> None:
        url, headers = request.url, request.headers
        is_origin_trusted = self._allows_http or url.startswith("https:")
        if is_origin_trusted and get_site_name(url) == self._scope.site:
            for name, value in self.options.headers:
                headers[name] = value
            return
        for name, _ in self.options.headers:
            headers.pop(name, None)
        if not self._scope.is_on_site(url):
            # Cookies disregard ports, so the jar would send them to other sites on the same host.
            request.meta["dont_merge_cookies"] = True
            headers.pop("Cookie", None)
            if "site_url" in request.meta:
                for header_name in headers.keys() - _PUBLIC_HEADERS:
                    del headers[header_name]
                headers.update(request.meta.get("script_headers", {}))

    def process_response(self, request: Request, response: Response) -> Response:
        if self._initial_cookies and b"Set-Cookie" in response.headers:
            self._remove_replaced_cookies()
        return response

    def _install_jar(self) -> None:
        if middleware := self.crawler.get_downloader_middleware(CookiesMiddleware):
            middleware.jars[None] = self._jar

    def _list_domains(self, cookie: Cookie) -> list[str]:
        """Return the jar domains of `cookie`. A site is the same with and without `www.`."""
        host = cookie.domain or get_hostname(self.options.start_urls[0])
        host = host.lstrip(".").removeprefix("www.")
        if "." not in host:
            return [f"{host}.local"]  # the spelling of `http.cookiejar`
        if cookie.domain.startswith(".") and not cookie.domain.startswith(".www."):
            return [f".{host}"]
        return [host, f"www.{host}"]

    def _remove_replaced_cookies(self) -> None:
        """Remove each initial cookie that the site has set again under an equivalent domain."""

        def get_identity(cookie: cookiejar.Cookie) -> tuple[str, str, str]:
            return cookie.name, cookie.path, cookie.domain.lstrip(".").removeprefix("www.")

        cookies = set(self._jar)
        replaced = {get_identity(cookie) for cookie in cookies.difference(self._initial_cookies)}
        for cookie in cookies.intersection(self._initial_cookies):
            if get_identity(cookie) in replaced:
                self._jar.clear(cookie.domain, cookie.path, cookie.name)


def build_jar_cookie(cookie: Cookie, domain: str, *, is_secure: bool) -> cookiejar.Cookie:
    """Return `cookie` as a session cookie for `domain`; a leading dot includes subdomains."""
    includes_subdomains = domain.startswith(".")
    return cookiejar.Cookie(
        version=0,
        name=cookie.name,
        value=cookie.value,
        port=None,
        port_specified=False,
        domain=domain,
        domain_specified=includes_subdomains,
        domain_initial_dot=includes_subdomains,
        path=cookie.path,
        path_specified=True,
        secure=is_secure,
        expires=None,
        discard=True,
        comment=None,
        comment_url=None,
        rest={"HttpOnly": ""} if cookie.is_http_only else {},
    )
