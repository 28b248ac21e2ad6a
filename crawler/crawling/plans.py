"""Turn the user's start URLs and options into one `CrawlOptions` for each site."""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from clustering.errors import PagekinError
from clustering.runtime.urls import get_hostname
from crawler.crawling.options import Cookie, CrawlOptions
from crawler.crawling.start_urls import URL_LIST_SUFFIXES, parse_start_url, read_url_list

_ARCHIVE_NAME = re.compile(r"\.(warc|arc|wacz|har|gz|xz|zst|bz2|zip|tar|tgz|mht|mhtml|html?|db)$")
_USER_INFO = re.compile(r"(?:\w+:)?(?://)?([^/?#]*)@")


def is_crawl_source(argument: str) -> bool:
    """Return whether `argument` is a URL or a file of URLs, rather than pages to import."""
    if "://" in argument:
        return not argument.startswith("file:")
    if _path_exists(argument):
        return Path(argument).is_file() and argument.lower().endswith(URL_LIST_SUFFIXES)
    first_segment = argument.partition("/")[0].lower()
    return bool(parse_start_url(argument)) and not _ARCHIVE_NAME.search(first_segment)


def plan_crawls(
    arguments: Sequence[str], options: CrawlOptions, *, allow_files: bool = True
) -> list[CrawlOptions]:
    """Return `options` for each site in `arguments`. A password in a URL becomes a header."""
    urls_by_site: dict[str, dict[str, None]] = {}
    auth_headers: dict[str, tuple[tuple[str, str], ...]] = {}
    for text in _expand_url_files(arguments) if allow_files else arguments:
        url = parse_start_url(text)
        if url is None:
            without_password = text.rpartition("@")[2]
            raise PagekinError(
                f"{without_password} is not a URL{', or a file of URLs' * allow_files}"
            )
        site = CrawlOptions((url,)).site
        urls_by_site.setdefault(site, {})[url] = None
        if user_info := _USER_INFO.match(text.strip()):
            auth_headers[site] = (build_basic_auth_header(unquote(user_info[1])),)
    _check_credentials(options, list(urls_by_site))
    return [
        replace(
            options, start_urls=tuple(urls), headers=options.headers + auth_headers.get(site, ())
        )
        for site, urls in urls_by_site.items()
    ]


def build_basic_auth_header(user_and_password: str) -> tuple[str, str]:
    """Return the name and value of the header for `USER:PASSWORD`."""
    user, _, password = user_and_password.partition(":")
    token = b64encode(f"{user}:{password}".encode(errors="surrogateescape"))
    return "Authorization", f"Basic {token.decode()}"


def _check_credentials(options: CrawlOptions, sites: Sequence[str]) -> None:
    cookies = options.cookies
    has_unscoped_secret = options.has_secret_headers or any(not cookie.domain for cookie in cookies)
    if len(sites) > 1 and has_unscoped_secret:
        raise PagekinError(
            "--auth, --header and cookies with no domain would go to every site:"
            " crawl one at a time"
        )
    if cookies and sites and not any(_matches_site(c, site) for site in sites for c in cookies):
        raise PagekinError(f"the cookies file has no unexpired cookie for {sites[0]}")


def _matches_site(cookie: Cookie, site: str) -> bool:
    domain, host = f".{cookie.domain.lstrip('.')}", f".{get_hostname(f'//{site}')}"
    return not cookie.domain or host.endswith(domain) or domain.endswith(host)


def _expand_url_files(arguments: Sequence[str]) -> Iterator[str]:
    for text in arguments:
        is_path = "://" not in text
        if is_path and _path_exists(text) and not Path(text).is_dir():
            if _ARCHIVE_NAME.search(text.lower()):
                raise PagekinError(f"{text} is not a list of URLs: for pages, use `pagekin import`")
            yield from read_url_list(Path(text))
        elif is_path and "/" not in text and text.lower().endswith(URL_LIST_SUFFIXES):
            raise PagekinError(f"{text}: no such file")
        else:
            yield text


def _path_exists(text: str) -> bool:
    try:
        return Path(text).exists()
    except OSError:  # a long URL is too long for a file name
        return False
