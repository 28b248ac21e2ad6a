"""The options of a crawl, which `crawl`, `run` and the spider's `-a` arguments share."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import wraps
from math import isfinite
from pathlib import Path
from typing import Any

import click

from clustering.errors import PagekinError
from crawler.crawling import options as defaults
from crawler.crawling.options import CrawlOptions
from crawler.options.common import (
    accept_identical_option,
    add_settings_options,
    db_option,
)

_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*([^\r\n\0]*?)\s*", re.ASCII)
_PROXY_URL = re.compile(r"https?://[^/\s]+/?", re.IGNORECASE)
_SETTING = re.compile(r"\s*(\w+)\s*=(.*)", re.ASCII | re.DOTALL)

Pairs = Sequence[tuple[str, str]]


def _check_finite(_: click.Context, __: click.Parameter, seconds: float) -> float:
    if not isfinite(seconds):
        raise click.BadParameter("expected a number of seconds")
    return seconds


def _check_regexes(_: click.Context, __: click.Parameter, patterns: Sequence[str]) -> Sequence[str]:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise click.BadParameter(f"{pattern} is not a regular expression: {error}") from None
    return patterns


def _parse_prefixes(_: click.Context, __: click.Parameter, values: Sequence[str]) -> Sequence[str]:
    return tuple("/" + re.sub(r"^https?://[^/]*", "", value).lstrip("/") for value in values)


def _parse_headers(_: click.Context, __: click.Parameter, lines: Sequence[str]) -> Pairs:
    matches = [_HEADER.fullmatch(line) for line in lines]
    if not all(matches):
        raise click.BadParameter('expected "Name: value"')
    return tuple((match[1].title(), match[2]) for match in matches if match)


def _parse_scrapy_settings(_: click.Context, __: click.Parameter, values: Sequence[str]) -> Pairs:
    matches = [_SETTING.fullmatch(value) for value in values]
    if not all(matches):
        raise click.BadParameter("expected NAME=VALUE")
    return tuple((match[1], match[2]) for match in matches if match)


def _parse_proxy(_: click.Context, __: click.Parameter, url: str) -> str:
    url = url if "://" in url or not url else f"http://{url}"
    if url and not _PROXY_URL.fullmatch(url):
        raise click.BadParameter("expected http://[user:password@]host:port")
    return url


_OPTIONS = (
    click.option(
        "--max-pages",
        type=click.IntRange(0),
        default=defaults.DEFAULT_MAX_PAGES,
        metavar="N",
        help="Stop when the store has N pages of the site; 0 for no limit.",
        show_default=True,
    ),
    click.option("--until-stable", is_flag=True, help="Stop once pages show no new template."),
    click.option(
        "--delay",
        type=click.FloatRange(0),
        default=defaults.DEFAULT_DELAY,
        callback=_check_finite,
        metavar="SECONDS",
        help="The time between requests; 0 for no throttle.",
        show_default=True,
    ),
    click.option(
        "--concurrency",
        type=click.IntRange(1, defaults.MAX_CONCURRENCY),
        default=defaults.DEFAULT_CONCURRENCY,
        metavar="N",
        help="The maximum number of concurrent requests.",
        show_default=True,
    ),
    click.option(
        "--timeout",
        type=click.FloatRange(0, min_open=True),
        default=defaults.DEFAULT_TIMEOUT,
        callback=_check_finite,
        metavar="SECONDS",
        help="The timeout of each response, from first to last byte.",
        show_default=True,
    ),
    click.option("--refresh", is_flag=True, help="Fetch stored pages again, if they changed."),
    accept_identical_option,
    click.option("--render", is_flag=True, help="Run each page's scripts, in Chromium."),
    click.option(
        "--cluster",
        "clusters",
        multiple=True,
        metavar="NAME",
        help="Fetch only this cluster's pages and the lists that lead to them.",
    ),
    click.option("--subdomains", is_flag=True, help="Take the site's subdomains as part of it."),
    click.option(
        "--prefix",
        "prefixes",
        multiple=True,
        callback=_parse_prefixes,
        metavar="PATH",
        help="Only URLs whose path begins with this.",
    ),
    click.option(
        "--include",
        multiple=True,
        callback=_check_regexes,
        metavar="REGEX",
        help="Only URLs that match.",
    ),
    click.option(
        "--exclude",
        multiple=True,
        callback=_check_regexes,
        metavar="REGEX",
        help="No URLs that match.",
    ),
    click.option(
        "--allow-link",
        "allowed_links",
        multiple=True,
        callback=_check_regexes,
        metavar="REGEX",
        help="Follow matching links even if they look unsafe, or like traps, duplicates or files.",
    ),
    click.option(
        "--header",
        "headers",
        multiple=True,
        callback=_parse_headers,
        metavar="'NAME: VALUE'",
        help="Send this header to the site.",
    ),
    click.option(
        "--cookies",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Send the site its cookies from this cookies.txt or JSON file.",
    ),
    click.option(
        "--auth", envvar="PAGEKIN_AUTH", metavar="USER:PASSWORD", help="Basic authentication."
    ),
    click.option(
        "--proxy", default="", callback=_parse_proxy, metavar="URL", help="An HTTP proxy."
    ),
    click.option("--user-agent", default="", metavar="TEXT", help="The User-Agent header."),
    click.option("--ignore-robots", is_flag=True, help="Ignore robots.txt, on a site of your own."),
    click.option(
        "-s",
        "--set",
        "scrapy_settings",
        multiple=True,
        callback=_parse_scrapy_settings,
        metavar="NAME=VALUE",
        help="Set a Scrapy setting, as `scrapy crawl -s` does.",
    ),
)


def add_crawl_options(command: Callable[..., None]) -> Callable[..., None]:
    """Pass `command` the argument `crawling`: a `CrawlOptions` without start URLs."""

    @wraps(command)
    def with_crawling(*, auth: str | None, cookies: Path | None, **options: Any) -> None:
        from crawler.crawling.cookies import parse_cookie_header, read_cookies
        from crawler.crawling.plans import build_basic_auth_header

        values = {f.name: options.pop(f.name) for f in fields(CrawlOptions) if f.name in options}
        headers = dict([*values["headers"], *([build_basic_auth_header(auth)] if auth else [])])
        values["user_agent"] = " ".join(headers.pop("User-Agent", values["user_agent"]).split())
        header_cookies = parse_cookie_header(headers.pop("Cookie", ""))
        values["cookies"] = (*(read_cookies(cookies) if cookies else ()), *header_cookies)
        values["headers"] = tuple(headers.items())
        return command(crawling=CrawlOptions((), **values), **options)

    decorated: Callable[..., None] = with_crawling
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def parse_spider_arguments(
    arguments: Mapping[str, str],
) -> tuple[str, list[CrawlOptions], Mapping[str, Any]]:
    """Return the store, plans and site settings of `scrapy crawl site -a NAME=VALUE ...`."""
    from crawler.crawling.plans import plan_crawls

    results = []

    @click.command()
    @click.option("--url", required=True)
    @db_option
    @add_crawl_options
    @add_settings_options
    def parser(url: str, db: str, crawling: CrawlOptions, changes: Mapping[str, Any]) -> None:
        if crawling.scrapy_settings:
            raise PagekinError("give Scrapy settings with -s, not with -a set")
        results.append((db, plan_crawls(url.split(), crawling), changes))

    flags = {name for p in parser.params if getattr(p, "is_flag", False) for name in p.opts}
    command_line = []
    try:
        for name, value in arguments.items():
            option = f"--{name.replace('_', '-')}"
            command_line += (
                [option] * click.BOOL(value) if option in flags else [f"{option}={value}"]
            )
        parser.main(command_line, standalone_mode=False)
    except click.ClickException as error:
        raise PagekinError(error.format_message().replace("--", "-a ")) from None
    return results[0]
