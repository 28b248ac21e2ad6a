"""Fetched pages as plain data: what the importers and the spider produce."""

from dataclasses import InitVar, dataclass
from datetime import datetime
from typing import Self

from clustering.pages import Page


@dataclass(frozen=True, slots=True)
class Capture:
    """A page, with the time and the validators of its response."""

    page: Page
    captured_at: datetime | None = None  # with a time zone
    record_id: str = ""
    etag: str = ""
    last_modified: str = ""
    site: str | None = None  # only where the URL has none, as in a directory of saved pages
    echoed_secrets: tuple[str, ...] = ()  # the request's credentials that the page contains


@dataclass(frozen=True, slots=True)
class SkippedUrl:
    """A URL or record without a page. Reports group equal reasons, so a reason has no details."""

    url: str
    reason: str
    site: str | None = None


@dataclass
class PageItem:
    """The spider's item. Feeds export its fields; pipelines can also read `page.body`."""

    url: str
    title: str
    content_type: str
    size: int  # of the body, in bytes
    captured_at: str  # ISO 8601
    source_page: InitVar[Page | None] = None

    def __post_init__(self, source_page: Page | None) -> None:
        self.page = source_page

    @classmethod
    def from_capture(cls, capture: Capture, title: str) -> Self:
        page, captured_at = capture.page, capture.captured_at
        timestamp = captured_at.isoformat(timespec="seconds") if captured_at else ""
        return cls(page.url, title, page.content_type, len(page.body), timestamp, page)
