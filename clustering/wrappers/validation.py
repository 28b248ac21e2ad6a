"""The paper's test of a good cluster: induce its wrapper, and run that on every page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from clustering.pages import PageSource
from clustering.wrappers.coverage import Counts, add_coverages, count_matches
from clustering.wrappers.induction import induce_wrapper
from clustering.wrappers.model import Wrapper
from clustering.wrappers.recognition.page_tests import learn_page_tests
from clustering.wrappers.recognition.predicates import SamplePredicates
from clustering.wrappers.recognition.thresholds import fit_thresholds
from clustering.wrappers.sample.sampling import draw_pool

# A page is an outlier only if it is below this fraction of both the tests and the frequent fields.
MIN_MATCHED_FRACTION = 0.5
FREQUENT_FIELD_COVERAGE = 0.9
# A field that every page has is required if it is among this many best-ranked fields.
MAX_REQUIRED_FIELDS = 3
# A wrapper is reused for a subset of its group that has at least this fraction of the pages.
MIN_REUSE_FRACTION = 0.8


@dataclass(frozen=True)
class _Validation:
    wrapper: Wrapper  # with every proposed test, and no coverages
    predicates: SamplePredicates
    counts: dict[int, Counts]  # by page index


class WrapperValidator:
    """Induces and runs wrappers for groups of indices into `pages`, and caches the results."""

    def __init__(self, pages: PageSource) -> None:
        self.pages = pages
        self._validations: list[_Validation] = []
        self._validations_by_page: dict[int, list[_Validation]] = {}

    def __call__(self, groups: Sequence[Sequence[int]]) -> list[list[int]]:
        """Return, for each of `groups`, the page indices that its wrapper handles."""
        groups = [list(map(int, group)) for group in groups]
        return list(map(_filter_handled_pages, self._validate_groups(groups), groups))

    def build_wrappers(self, groups: Mapping[str, Sequence[int]]) -> dict[str, Wrapper]:
        """Return a wrapper with coverages and thresholds for each cluster in `groups`."""
        members = [list(map(int, group)) for group in groups.values()]
        wrappers = map(_finalize_wrapper, self._validate_groups(members), members)
        return dict(zip(groups, wrappers, strict=True))

    def _validate_groups(self, groups: Sequence[Sequence[int]]) -> list[_Validation]:
        cached = list(map(self._find_cached, groups))
        new_groups = [group for group, hit in zip(groups, cached, strict=True) if hit is None]
        validations = iter(self._run_validations(new_groups) if new_groups else [])
        return [hit or next(validations) for hit in cached]

    def _run_validations(self, groups: Sequence[Sequence[int]]) -> list[_Validation]:
        pools = ((draw_pool(group, self.pages.urls), None) for group in groups)
        results = list(self.pages.run(induce_wrapper, pools))
        samples = [result.predicates for result in results]
        indices = {index for group in groups for index in group}
        others = [v.predicates for v in self._validations if indices.isdisjoint(v.counts)]
        wrappers = [
            replace(
                r.wrapper, tests=tests, classes=r.predicates.classes, novelty=r.predicates.novelty
            )
            for r, tests in zip(results, learn_page_tests(samples, others), strict=True)
        ]
        counts = count_matches(self.pages, wrappers, groups)
        validations = list(map(_Validation, wrappers, samples, counts))
        self._validations += validations
        for validation in validations:
            for index in validation.counts:
                self._validations_by_page.setdefault(index, []).append(validation)
        return validations

    def _find_cached(self, group: Sequence[int]) -> _Validation | None:
        for validation in reversed(self._validations_by_page.get(group[0], []) if group else []):
            counts = validation.counts
            if len(group) >= MIN_REUSE_FRACTION * len(counts) and all(i in counts for i in group):
                return validation
        return None


def _filter_handled_pages(validation: _Validation, group: Sequence[int]) -> list[int]:
    wrapper = add_coverages(validation.wrapper, [validation.counts[index] for index in group])
    tests = [offset for offset, test in enumerate(wrapper.tests) if test.present]
    fields = [
        offset
        for offset, field in enumerate(wrapper.fields, len(wrapper.tests))
        if field.coverage >= FREQUENT_FIELD_COVERAGE
    ]

    def matches_enough(index: int, offsets: list[int]) -> bool:
        counts = validation.counts[index]
        return sum(counts[offset] for offset in offsets) >= MIN_MATCHED_FRACTION * len(offsets)

    return [i for i in group if matches_enough(i, tests) or (fields and matches_enough(i, fields))]


def _finalize_wrapper(validation: _Validation, group: Sequence[int]) -> Wrapper:
    """Return the wrapper with its coverages on `group`, and without its empty fields and groups."""
    counts = [validation.counts[index] for index in group]
    wrapper = fit_thresholds(add_coverages(validation.wrapper, counts), counts)
    fields = [field for field in wrapper.fields if field.coverage]
    return replace(
        wrapper,
        fields=tuple(
            replace(field, required=field.coverage == 1 and rank < MAX_REQUIRED_FIELDS)
            for rank, field in enumerate(fields)
        ),
        records=tuple(record for record in wrapper.records if record.rows),
    )
