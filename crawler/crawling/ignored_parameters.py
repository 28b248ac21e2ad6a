"""Learn which URL parameters do not affect a page, as session ids and tracking codes do not."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from clustering.runtime.secret_names import is_random_token
from clustering.runtime.urls import Parameter, parse_page_url

# `page=1` has no effect either, so the evidence must span several values and several pages.
_MIN_VALUES = 5
_MIN_PAGES = 3
# A few duplicate requests cost less than ignoring a parameter that matters.
_MIN_AGREEMENTS = 30
# Pages also differ by chance, so a few differences do not prove that a parameter matters.
_AGREEMENTS_PER_DIFFERENCE = 4
_MAX_PARAMETERS = 12


@dataclass(slots=True)
class _ParameterStatistics:
    """How often two URLs that differ in a parameter had equal content, and different content."""

    values: set[str] = field(default_factory=set)
    digests: set[int] = field(default_factory=set)
    agreement_count: int = 0
    difference_count: int = 0
    is_restored: bool = False  # an earlier crawl ignored the parameter

    @property
    def is_varied(self) -> bool:
        return len(self.values) >= _MIN_VALUES and len(self.digests) >= _MIN_PAGES

    @property
    def is_ignorable(self) -> bool:
        min_count = max(_MIN_AGREEMENTS, self.difference_count * _AGREEMENTS_PER_DIFFERENCE)
        return (self.is_restored or self.is_varied) and self.agreement_count >= min_count


class IgnoredParameters:
    """The `names` of the parameters without effect, starting from those of an earlier crawl."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = set(names)
        self._statistics = defaultdict[str, _ParameterStatistics](_ParameterStatistics)
        for name in self.names:
            self._statistics[name].agreement_count = _MIN_AGREEMENTS
            self._statistics[name].is_restored = True
        self._first_parameters: dict[tuple[str, int], list[Parameter]] = {}
        self._first_digests: dict[tuple[str, int], int] = {}
        self._requested_urls: list[str] = []
        self._requested_keys: set[int] = set()

    def record_request(self, url: str) -> None:
        self._requested_urls.append(url)
        if self.names:
            self._requested_keys.add(_hash_without(self.names, *parse_page_url(url)))

    def is_duplicate_url(self, url: str) -> bool:
        """Return whether `url` differs from a requested URL only in ignored parameters."""
        if not self.names or "=" not in url:
            return False
        location, parameters = parse_page_url(url)
        if self.names.isdisjoint(dict(parameters)):
            return False
        return _hash_without(self.names, location, parameters) in self._requested_keys

    def is_duplicate_page(self, url: str, digest: int) -> bool:
        """Return whether a page with this `digest` was recorded under `url` with another token."""
        location, parameters = parse_page_url(url)
        first_parameters = self._first_parameters.get((location, digest), parameters)
        differences = set(first_parameters).symmetric_difference(parameters)
        return bool(differences) and all(
            name in self.names or is_random_token(value) for name, value in differences
        )

    def record_page(self, url: str, digest: int) -> None:
        """Compare the page's `digest` with those of URLs that differ only in their parameters."""
        location, parameters = parse_page_url(url)
        if len(parameters) > _MAX_PARAMETERS:
            return
        updated_names = set()
        first_parameters = self._first_parameters.setdefault((location, digest), parameters)
        for name, value in set(first_parameters).symmetric_difference(parameters):
            statistics = self._statistics[name]
            statistics.agreement_count += name not in updated_names
            if not statistics.is_varied:
                statistics.values.add(value)
                statistics.digests.add(digest)
            updated_names.add(name)
        for name in dict(parameters):
            key = name, _hash_without({name, *self.names}, location, parameters)
            if self._first_digests.setdefault(key, digest) != digest:
                self._statistics[name].difference_count += 1
                updated_names.add(name)
        ignorable_names = {name for name in updated_names if self._statistics[name].is_ignorable}
        if (names := self.names - updated_names | ignorable_names) != self.names:
            self.names = names
            parsed_urls = map(parse_page_url, self._requested_urls)
            self._requested_keys = {_hash_without(names, *parsed) for parsed in parsed_urls}


def _hash_without(names: Collection[str], location: str, parameters: list[Parameter]) -> int:
    return hash((location, *(pair for pair in parameters if pair[0] not in names)))
