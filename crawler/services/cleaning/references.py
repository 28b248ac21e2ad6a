"""The reference pages that a single page is compared with, and the cleaner that they give."""

from dataclasses import dataclass
from typing import Any

from clustering.cleaning import Cleaner
from clustering.pages import Page
from clustering.results import Cluster
from clustering.runtime.urls import LOCAL_SITE_NAME, get_site_name, is_web_url

NO_REFERENCES = "no other pages to compare with"


@dataclass(frozen=True)
class ReferencePages:
    site: str
    cluster: Cluster | None
    cleaner: Cleaner
    description: str = NO_REFERENCES


def get_page_site_name(page: Page) -> str:
    """Return the site of `page`. All local pages are one site, which stores their marks."""
    return get_site_name(page.url) if is_web_url(page.url) else LOCAL_SITE_NAME


class ReferenceFinder:
    """Finds no references: it has no store, and so imports no database library."""

    def __init__(self, cleaner_options: dict[str, Any]) -> None:
        self._cleaner_options = cleaner_options

    def read_stored_page(self, url: str) -> Page | None:
        """Return the stored page at `url`, or None if there is none."""
        return None

    def find_references(self, page: Page) -> ReferencePages:
        """Return the site and cluster of `page`, with the cleaner for them."""
        return ReferencePages(get_page_site_name(page), None, Cleaner(**self._cleaner_options))
