"""One site's failure stops no other site. The command reports it and then fails."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from clustering.errors import PagekinError
from crawler.system.console import format_count

Result = TypeVar("Result")


@dataclass(frozen=True)
class SiteFailure:
    site: str
    reason: str

    def __str__(self) -> str:
        return f"{self.site}: {self.reason}"


def catch_site_failure(site: str, work: Callable[[], Result]) -> Result | SiteFailure:
    """Return the result of `work`, or the failure of `site`. A StoreError is raised."""
    from crawler.store.database import StoreError  # cleaning a file needs no SQLAlchemy

    try:
        return work()
    except StoreError:
        raise
    except PagekinError as error:
        return SiteFailure(site, str(error))
    except Exception as error:
        return SiteFailure(site, f"{type(error).__name__}: {error}")


def raise_failures(outcomes: Sequence[object]) -> None:
    """Raise PagekinError if any of `outcomes` is a SiteFailure."""
    failures = [outcome for outcome in outcomes if isinstance(outcome, SiteFailure)]
    if failures:
        counts = f"{len(failures):,} of {format_count(len(outcomes), 'site')}"
        raise PagekinError(f"{counts} failed. {failures[0]}")
