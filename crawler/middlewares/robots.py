"""robots.txt, as specified by RFC 9309.

Scrapy's own middleware allows everything when robots.txt is unreachable, and ignores Crawl-delay.
"""

import asyncio
import math
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Self

from protego import Protego
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from clustering.runtime.urls import split_url
from crawler.middlewares.addresses import PrivateAddressError
from crawler.middlewares.errors import REDIRECT_LOOP_REASON, describe_download_error

# A signal, sent with `origin` and `rules` whenever a robots.txt has been fetched.
robots_txt_fetched = object()

MAX_ROBOTS_BYTES = 2**20  # RFC 9309 requires at least 500 KiB
ROBOTS_TTL_SECONDS = 24 * 3600
_USER_AGENT_LINE = re.compile(r"\s*user[- ]?agent\s*:?\s*(\*(?![^\s#])|[\w-]*)", re.IGNORECASE)
_PRODUCT_TOKEN = re.compile(r"[\w-]*")


class RobotsError(IgnoreRequest):
    """robots.txt forbids the request, or is unreachable and so forbids every request."""

    def __init__(self, reason: str, *, is_unreachable: bool) -> None:
        super().__init__(reason)
        self.is_unreachable = is_unreachable


@dataclass(frozen=True)
class RobotsRules:
    """One origin's rules for one product token. With an `error`, every URL is forbidden."""

    parser: Protego | None = None
    product_token: str = ""
    error: str = ""
    exception: Exception | None = None  # set if there was no HTTP response
    fetched_at: float = field(default_factory=time.monotonic)

    def is_allowed(self, url: str) -> bool:
        return not self.error and (
            not self.parser or self.parser.can_fetch(url, self.product_token)
        )

    @property
    def crawl_delay(self) -> float:
        delay = (self.parser and self.parser.crawl_delay(self.product_token)) or 0.0
        return delay if math.isfinite(delay) else 0.0

    @property
    def sitemap_urls(self) -> list[str]:
        return list(self.parser.sitemaps) if self.parser else []


def parse_robots_txt(body: bytes, user_agent: str) -> RobotsRules:
    """Return the rules in `body` for the product token that `user_agent` starts with.

    >>> parse_robots_txt(b"User-agent: page\\nDisallow: /", "pagekin/1").is_allowed("/a")
    True
    """
    product_token = _PRODUCT_TOKEN.findall(user_agent.lower())[0]
    lines = body[:MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace").splitlines()
    for index, line in enumerate(lines):
        # Protego matches any prefix of the token, so other groups get a name that cannot match.
        if match := _USER_AGENT_LINE.match(line):
            name = match[1].lower()
            lines[index] = f"User-agent: {name if name in ('*', product_token) else '~'}"
    return RobotsRules(Protego.parse("\n".join(lines)), product_token)


class RobotsMiddleware:
    """Ignores the requests that robots.txt forbids, and sets `meta["crawl_delay"]` on the rest.

    Without ROBOTSTXT_OBEY the file is still fetched, for the sitemaps that it names.
    """

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._is_enforced = settings.getbool("ROBOTSTXT_OBEY")
        self._user_agent = settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or ""
        self._tasks: dict[str, asyncio.Task[RobotsRules]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt"):
            return
        rules = await self.fetch_rules(request.url)
        if not self._is_enforced:
            return
        if not rules.is_allowed(request.url):
            self._crawler.stats.inc_value("robotstxt/forbidden")
            reason = rules.error or "forbidden by robots.txt"
            raise RobotsError(reason, is_unreachable=bool(rules.error))
        request.meta["crawl_delay"] = rules.crawl_delay

    async def fetch_rules(self, url: str) -> RobotsRules:
        """Return the rules of the origin of `url`, fetching them at most once a day."""
        origin = split_url(url)[0]
        task = self._tasks.get(origin)
        if task and task.done() and not task.cancelled():
            if time.monotonic() - task.result().fetched_at < ROBOTS_TTL_SECONDS:
                return task.result()
            task = None
        if not task:
            task = self._tasks[origin] = asyncio.create_task(self._download_rules(origin))
        return await asyncio.shield(task)

    async def _download_rules(self, origin: str) -> RobotsRules:
        meta = {
            "dont_obey_robotstxt": True,
            "allow_offsite": True,
            "site_url": origin,
            "max_retry_times": self._crawler.settings.getint("RETRY_TIMES"),
            "is_robots_txt": True,
        }
        request = Request(f"{origin}/robots.txt", NO_CALLBACK, meta=meta)
        # Connected only meanwhile, as the signal is sent for every chunk of every response.
        receiver = _BodyLimiter()
        self._crawler.signals.connect(receiver.count_bytes, signals.bytes_received)
        try:
            rules = self._parse_response(await self._crawler.engine.download_async(request))
        except Exception as error:
            reason = describe_download_error(error, request)
            is_unavailable = (
                isinstance(error, PrivateAddressError) or reason == REDIRECT_LOOP_REASON
            )
            rules = RobotsRules() if is_unavailable else RobotsRules(error=reason, exception=error)
        finally:
            self._crawler.signals.disconnect(receiver.count_bytes, signals.bytes_received)
        self._crawler.signals.send_catch_log(robots_txt_fetched, origin=origin, rules=rules)
        return rules

    def _parse_response(self, response: Response) -> RobotsRules:
        status = response.status
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
            return RobotsRules(error=f"robots.txt returned HTTP {status}, which forbids every URL")
        if status >= HTTPStatus.MULTIPLE_CHOICES:
            return RobotsRules()
        return parse_robots_txt(response.body, self._user_agent)


class _BodyLimiter:
    """Stops the download of a robots.txt after MAX_ROBOTS_BYTES."""

    def __init__(self) -> None:
        self._byte_counts: Counter[Request] = Counter()

    def count_bytes(self, data: bytes, request: Request) -> None:
        if request.meta.get("is_robots_txt"):
            self._byte_counts[request] += len(data)
            if self._byte_counts[request] > MAX_ROBOTS_BYTES:
                raise StopDownload(fail=False)
