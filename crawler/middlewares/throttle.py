"""Space requests by DOWNLOAD_DELAY, Crawl-delay, Retry-After and a backoff after errors."""

import asyncio
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Response

from crawler.middlewares.errors import is_size_error


@dataclass(frozen=True)
class Backoff:
    """The extra delay after one failure, its factor for each further one, and its maximum."""

    initial_seconds: float
    factor: float
    max_seconds: float


OVERLOAD_STATUSES = (429, 503)
OVERLOAD_BACKOFF = Backoff(0.5, 2.0, 10.0)
ERROR_BACKOFF = Backoff(0.05, 1.5, 2.0)
# A longer Retry-After ends the crawl instead of pausing it.
MAX_RETRY_AFTER_SECONDS = 300
RETRY_AFTER_CLOSE_REASON = "Retry-After of"
# Each good response multiplies the backoff by this. Closer to 1 is gentler on a rate limiter.
_RECOVERY_FACTOR = 0.8
_MIN_BACKOFF_SECONDS = 0.01
# An overloaded site is retried this many times as often as RETRY_TIMES.
_OVERLOAD_RETRY_FACTOR = 2
# How soon a waiting request notices that the spider is closing.
_POLL_SECONDS = 0.25


class ThrottleMiddleware:
    """Delays each request until the whole site may get one. `meta["dont_throttle"]` exempts it."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._default_delay = settings.getfloat("DOWNLOAD_DELAY")
        self._error_statuses = {int(status) for status in settings.getlist("RETRY_HTTP_CODES")}
        self._overload_retry_times = _OVERLOAD_RETRY_FACTOR * settings.getint("RETRY_TIMES")
        self._lock = asyncio.Lock()  # so that requests leave in order
        self._backoff_seconds = 0.0
        self._sent_at = self._paused_until = self._backed_off_at = float("-inf")
        self._is_rate_limited = self._ignores_errors = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @property
    def pause_seconds(self) -> float:
        """The remainder of the pause that an error or Retry-After has caused."""
        return max(self._paused_until - time.monotonic(), 0.0)

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_throttle"):
            return
        async with self._lock:
            while self._crawler.engine.running:
                due_at = max(self._sent_at + self._get_delay(request), self._paused_until)
                if (wait_seconds := due_at - time.monotonic()) <= 0:
                    self._sent_at = time.monotonic()
                    return
                await asyncio.sleep(min(wait_seconds, _POLL_SECONDS))
        raise IgnoreRequest("the spider is closing")

    def process_response(self, request: Request, response: Response) -> Response:
        status = response.status
        if request.meta.get("dont_throttle"):
            return response
        if request.meta.get("is_robots_txt"):
            self._sent_at = time.monotonic()  # the first request also opens the connection
        if status < HTTPStatus.BAD_REQUEST or status == HTTPStatus.NOT_FOUND:
            self._recover()
            return response
        retry_after = parse_retry_after(response)
        if retry_after > MAX_RETRY_AFTER_SECONDS:
            reason = f"{RETRY_AFTER_CLOSE_REASON} {retry_after:.0f} s, with HTTP {status}"
            raise CloseSpider(reason, error=True)
        self._pause(retry_after)
        self._is_rate_limited = status == HTTPStatus.TOO_MANY_REQUESTS
        if status in OVERLOAD_STATUSES or retry_after:
            request.meta.setdefault("max_retry_times", self._overload_retry_times)
            self._back_off(OVERLOAD_BACKOFF)
        elif status in self._error_statuses:
            self._back_off(ERROR_BACKOFF)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        is_site_error = not isinstance(exception, IgnoreRequest) and not is_size_error(exception)
        if is_site_error and not request.meta.get("dont_throttle"):
            self._is_rate_limited = False
            self._back_off(ERROR_BACKOFF)

    def reset_backoff(self) -> None:
        """Stop backing off until the next good response: the errors concern single URLs only."""
        if not self._is_rate_limited:
            self._backoff_seconds, self._ignores_errors = 0.0, True

    def _get_delay(self, request: Request) -> float:
        # The slot's delay reflects DOWNLOAD_SLOTS and AutoThrottle.
        downloader = self._crawler.engine.downloader
        slot = downloader.slots.get(downloader.get_slot_key(request))
        delay = slot.delay if slot else self._default_delay
        return max(delay, float(request.meta.get("crawl_delay", 0))) + self._backoff_seconds

    def _back_off(self, backoff: Backoff) -> None:
        # Requests that were in flight together count as one failure.
        is_new_failure = self._sent_at > self._backed_off_at
        if is_new_failure and (self._is_rate_limited or not self._ignores_errors):
            seconds = max(backoff.initial_seconds, self._backoff_seconds * backoff.factor)
            self._backoff_seconds = max(self._backoff_seconds, min(seconds, backoff.max_seconds))
            self._backed_off_at = time.monotonic()
            self._pause(self._backoff_seconds)

    def _recover(self) -> None:
        self._ignores_errors = False
        is_negligible = self._backoff_seconds < _MIN_BACKOFF_SECONDS
        self._backoff_seconds = 0.0 if is_negligible else self._backoff_seconds * _RECOVERY_FACTOR

    def _pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)


def parse_retry_after(response: Response) -> float:
    """Return the seconds that the Retry-After header of `response` requests, or 0.

    >>> parse_retry_after(Response("http://a.example/", headers={"Retry-After": "2"}))
    2.0
    """
    value = (response.headers.get("Retry-After") or b"").decode("latin-1").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    try:
        retry_at = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return 0.0
    retry_at = retry_at.replace(tzinfo=retry_at.tzinfo or UTC)
    return max((retry_at - datetime.now(UTC)).total_seconds(), 0.0)
