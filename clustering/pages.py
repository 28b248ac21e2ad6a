"""Pages, and the interface through which site-wide steps read them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

Argument = TypeVar("Argument")
Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Page:
    """A page as it was served: undecoded bytes, and the Content-Type header that came with them."""

    url: str
    body: bytes
    content_type: str = ""

    @classmethod
    def from_document(cls, document: "Page | str | bytes", url: str = "") -> "Page":
        """Return `document` as a `Page`. `url` applies if it is a string or bytes."""
        if isinstance(document, Page):
            return document
        if isinstance(document, str):
            return cls(url, document.encode("utf-8", "replace"), "text/html; charset=utf-8")
        return cls(url, document)


class PageSource(Protocol):
    """One site's pages by index, and an executor that runs functions on them.

    The bodies may be in memory, or in a store that other processes or machines read. `work` must
    therefore be a module-level function, and its argument and result must be picklable.
    """

    @property
    def urls(self) -> Sequence[str]: ...

    def run(
        self,
        work: Callable[[list[Page], Argument], Result],
        jobs: Iterable[tuple[Sequence[int], Argument]],
    ) -> Iterator[Result]:
        """Yield `work(pages, argument)` for each job, in order. Jobs may run in parallel."""

    def split_batches(self, indices: Iterable[int]) -> list[list[int]]:
        """Return `indices` partitioned into batches that are cheap to read together."""


class PageList:
    """A `PageSource` in memory, which runs in the calling process."""

    def __init__(self, pages: Iterable[Page]) -> None:
        self.pages = list(pages)
        self.urls = [page.url for page in self.pages]

    def run(
        self,
        work: Callable[[list[Page], Argument], Result],
        jobs: Iterable[tuple[Sequence[int], Argument]],
    ) -> Iterator[Result]:
        for indices, argument in jobs:
            yield work([self.pages[index] for index in indices], argument)

    def split_batches(self, indices: Iterable[int]) -> list[list[int]]:
        batch = sorted(indices)
        return [batch] if batch else []
