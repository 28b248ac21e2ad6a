"""Tell a site that is blocking the crawl, or is down, from errors of single URLs."""

import time
from http import HTTPStatus

from crawler.crawling.entries import FrontierEntry

CHALLENGE_REASON = "a bot challenge instead of the page"
# How long a site may be overloaded or down before the crawl stops. It outlasts a restart.
OUTAGE_TIMEOUT_SECONDS = 15.0
# After this many consecutive failures, a stored page is requested again as a probe.
MIN_FAILURE_STREAK = 6

_DENIAL_STATUSES = (401, 403, 407, 451)
_TRANSIENT_CLIENT_STATUSES = (408, 429)


def is_site_error(status: int) -> bool:
    """Return whether `status` may describe the whole site rather than one URL."""
    return _is_transient_status(status) or status in _DENIAL_STATUSES


def _is_transient_status(status: int) -> bool:
    return status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _TRANSIENT_CLIENT_STATUSES


class BanDetector:
    """Counts consecutive failures. `min_streak` of them call for a probe of `probe_url`."""

    def __init__(self, min_streak: int = MIN_FAILURE_STREAK) -> None:
        self.probe_url = ""  # a URL that has returned a page
        self.reason = ""  # of the latest failure
        self.redirected_entries: list[FrontierEntry] = []  # the latest run with one target
        self._redirect_target = ""
        self._min_streak = self._max_streak = min_streak
        self._streak = 0
        self._streak_started_at = 0.0

    @property
    def needs_probe(self) -> bool:
        return self._streak >= self._max_streak

    def record_success(self, page_entry: FrontierEntry | None = None) -> None:
        # The target of a redirect may be the login page that every URL now redirects to.
        if page_entry and not (page_entry.redirect_chain and self.probe_url):
            self.probe_url = page_entry.url
        self._streak, self._max_streak = 0, self._min_streak

    def record_failure(self, reason: str) -> None:
        if not self._streak:
            self._streak_started_at = time.monotonic()
        self._streak, self.reason = self._streak + 1, reason

    def record_redirect(self, entry: FrontierEntry, target_url: str, *, is_permanent: bool) -> None:
        """Count a redirect as a failure if the previous one had the same target."""
        target = target_url.partition("?")[0]
        if target != self._redirect_target or (is_permanent and not entry.stored_page):
            self._redirect_target, self.redirected_entries = target, []
            self.record_success()
        else:
            self.record_failure(f"every URL redirects to {target}")
        self.redirected_entries.append(entry)

    def record_probe_success(self) -> None:
        """Tolerate twice as many failures: they were those of single URLs, or have ended."""
        self._streak, self._max_streak, self.redirected_entries = 0, self._max_streak * 2, []

    def may_recover(self, probe_status: int | None, pause_seconds: float) -> bool:
        """Return whether to probe again after `pause_seconds`. None stands for no response."""
        outage_seconds = time.monotonic() + pause_seconds - self._streak_started_at
        is_transient = probe_status is None or _is_transient_status(probe_status)
        return is_transient and outage_seconds < OUTAGE_TIMEOUT_SECONDS
