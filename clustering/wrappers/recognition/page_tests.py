"""Choose the tests that distinguish a template's pages from all others, known or not."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt

from clustering.wrappers.model import Test
from clustering.wrappers.recognition.predicates import SamplePredicates
from clustering.wrappers.sample.counting import take_sample

# Tests for the template's own predicates. Only these reject a template that was never seen.
PRESENCE_TEST_COUNT = 16
# Tests that something occurs only once. They distinguish an item from a listing of such items.
UNIQUENESS_TEST_COUNT = 10
MAX_TEST_COUNT = 32
# A page of another known template should fail this many tests.
MARGIN = 3
# A predicate that holds on a smaller fraction of the sample denotes an optional block.
MIN_PREDICATE_COVERAGE = 0.9
_MAX_RIVALS = 12
# Costs for each page that lacks a predicate, for rivals that have it, and for each template.
_MISSING_PAGE_COST, _RIVAL_COST, _TEMPLATES_PER_COST = 2, 2, 100
# Every page has these, so they are tests only for a template that has little else.
_UNIVERSAL_PREDICATES = frozenset(
    [f"//{tag}" for tag in ("html", "head", "body", "title", "meta", "div", "span", "a")]
    + [f"//html/head/{tag}" for tag in ("title", "meta")]
)


def learn_page_tests(
    samples: Sequence[SamplePredicates], other_samples: Sequence[SamplePredicates] = ()
) -> list[tuple[Test, ...]]:
    """Return tests for each of `samples` that reject the rest of them and `other_samples`."""
    all_samples = [*samples, *other_samples]
    cores = list(map(_find_core_predicates, all_samples))
    template_counts = Counter(xpath for core in cores for xpath in core)
    result = []
    for index, sample in enumerate(samples):
        core = cores[index]
        others = [pair for i, pair in enumerate(zip(all_samples, cores, strict=True)) if i != index]
        others.sort(key=lambda pair: -len(core & pair[1]) / (len(core | pair[1]) or 1))
        rivals = others[:_MAX_RIVALS]
        costs = {
            xpath: _compute_cost(xpath, sample, [rival for rival, _ in rivals])
            + template_counts[xpath] / _TEMPLATES_PER_COST
            for xpath in core
        }
        ranked = sorted(sorted(core), key=costs.__getitem__)
        result.append(_select_tests(sample, ranked, rivals))
    return result


def _find_core_predicates(sample: SamplePredicates) -> set[str]:
    min_count = MIN_PREDICATE_COVERAGE * sample.page_count
    core = {xpath for xpath, mask in sample.page_masks.items() if mask.bit_count() >= min_count}
    specific = core - _UNIVERSAL_PREDICATES
    return specific if len(specific) >= MARGIN else core


def _compute_cost(xpath: str, sample: SamplePredicates, rivals: list[SamplePredicates]) -> float:
    overlap = sum(
        r.page_masks.get(xpath, 0).bit_count() / r.page_count for r in rivals if r.page_count
    )
    missing_count = sample.page_count - sample.page_masks[xpath].bit_count()
    return sample.costs[xpath] + _MISSING_PAGE_COST * missing_count + _RIVAL_COST * sqrt(overlap)


def _select_tests(
    sample: SamplePredicates, ranked: list[str], rivals: list[tuple[SamplePredicates, set[str]]]
) -> tuple[Test, ...]:
    tests = [Test(xpath) for xpath in ranked[:PRESENCE_TEST_COUNT]]
    singles = [xpath for xpath in ranked if xpath in sample.single_matches]
    tests += [Test(f"({xpath})[2]", False) for xpath in take_sample(singles, UNIQUENESS_TEST_COUNT)]
    for rival, rival_core in rivals:
        absent = sorted(sorted(rival_core - sample.page_masks.keys()), key=rival.costs.__getitem__)
        spare = [
            *map(Test, ranked[PRESENCE_TEST_COUNT:]),
            *(Test(xpath, False) for xpath in absent),
        ]
        tests = _add_separating_tests(rival, tests, spare)
    return tuple(tests[:MAX_TEST_COUNT])


def _add_separating_tests(
    rival: SamplePredicates, tests: list[Test], spare: list[Test]
) -> list[Test]:
    """Return `tests` plus those of `spare` that make the pages of `rival` fail `MARGIN` tests."""
    page_indices = range(rival.page_count)

    def get_failure_mask(test: Test) -> int:
        mask = rival.page_masks.get(test.xpath, 0)
        return ~mask if test.present else mask

    for _ in range(MARGIN + 1):
        masks = list(map(get_failure_mask, tests))
        close = sum(1 << i for i in page_indices if sum(mask >> i & 1 for mask in masks) < MARGIN)
        if not close:
            break
        gains = {t: (get_failure_mask(t) & close).bit_count() for t in spare if t not in tests}
        best = max(gains, key=gains.__getitem__, default=None)
        if best is None or gains[best] < close.bit_count() / 2:
            break
        tests = [*tests, best]
    return tests
