"""Fit how far a page may differ from its template: as far as the cluster's own pages do."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from clustering.runtime.document import Document
from clustering.runtime.extractor import Spec
from clustering.runtime.recognition import (
    compute_foreign_fraction,
    count_new_names,
    get_stable_classes,
    get_tag_names,
    is_page_altered,
)
from clustering.wrappers.model import Novelty, Wrapper
from clustering.wrappers.sample.pages import Sample

# A test that fewer of the cluster's pages pass denotes an optional block.
MIN_TEST_COVERAGE = 0.97
# Each threshold admits this fraction of the cluster's pages.
RECOGNIZED_FRACTION = 0.995
# A page may fail one test, and one more for each of these sizes that its cluster is below:
# few pages have much in common by chance. It may never fail more than one test in three.
SMALL_CLUSTER_SIZES, _TESTS_PER_FAILURE = (5, 10), 3
# Allows a new banner, and pages that are more anomalous than any so far.
FOREIGN_FRACTION_OFFSET, FOREIGN_FRACTION_FACTOR = 0.25, 1.3
FREQUENT_CLASS_FRACTION = 0.8
# A page that fails a test may have as many new names as this quantile of the sample has. A page
# that passes every test may have twice as many, plus the names of a banner.
NEW_NAME_QUANTILE, BANNER_NAME_COUNT = 0.65, 5


class AnomalyCounts(NamedTuple):
    foreign_percent: int  # of the text, under class names that are new to the template
    new_name_count: int  # 0 unless the page fails a test or is altered
    is_altered: int


ANOMALY_WIDTH = len(AnomalyCounts._fields)


def learn_known_names(sample: Sample) -> tuple[str, Novelty]:
    """Return the template's class names, and the limits on new names that `sample` suggests."""
    page_classes = list(map(get_stable_classes, sample.documents))
    page_tags = list(map(get_tag_names, sample.documents))
    class_counts = Counter(name for names in page_classes for name in names)
    tag_counts = Counter(tag for tags in page_tags for tag in tags)
    # Leave one out: a name on only one page is new to the rest of the sample.
    new_counts = (
        sum(class_counts[name] == 1 for name in names) + sum(tag_counts[tag] == 1 for tag in tags)
        for names, tags in zip(page_classes, page_tags, strict=True)
    )
    limit = _compute_quantile(new_counts, NEW_NAME_QUANTILE) if len(sample) > 1 else 0
    shared = {n[1:] for n in sample.name_page_counts if n[0] == "." and sample.is_template_name(n)}
    frequent = (
        n for n, count in class_counts.items() if count >= FREQUENT_CLASS_FRACTION * len(sample)
    )
    novelty = Novelty(
        _join_names(tag_counts), _join_names(frequent), limit, 2 * limit + BANNER_NAME_COUNT
    )
    return _join_names(shared | class_counts.keys()), novelty


def count_anomalies(page: Document, wrapper: Spec, has_failed_test: bool) -> AnomalyCounts:
    """Return how far `page` differs from the `classes` and `novelty` of `wrapper`."""
    is_altered = bool(wrapper["novelty"]) and is_page_altered(page, wrapper)
    return AnomalyCounts(
        ceil(100 * compute_foreign_fraction(page, wrapper["classes"])) if wrapper["classes"] else 0,
        count_new_names(page, wrapper)
        if wrapper["novelty"] and (has_failed_test or is_altered)
        else 0,
        is_altered,
    )


def fit_thresholds(wrapper: Wrapper, page_counts: Sequence[Sequence[int]]) -> Wrapper:
    """Return `wrapper` without its unreliable tests, and with thresholds that its pages meet.

    Each of `page_counts` starts with the test results and ends with the `AnomalyCounts`.
    """
    min_coverage = min(MIN_TEST_COVERAGE, max((test.coverage for test in wrapper.tests), default=0))
    kept = [index for index, test in enumerate(wrapper.tests) if test.coverage >= min_coverage]
    failures = [sum(not counts[index] for index in kept) for counts in page_counts]
    min_tolerance = 1 + sum(len(page_counts) < size for size in SMALL_CLUSTER_SIZES)
    anomalies = [AnomalyCounts(*counts[-ANOMALY_WIDTH:]) for counts in page_counts]
    foreign_fraction = _compute_quantile(page.foreign_percent for page in anomalies) / 100
    if novelty := wrapper.novelty:
        if_failed = (p.new_name_count * bool(n) for p, n in zip(anomalies, failures, strict=True))
        if_altered = (page.new_name_count * page.is_altered for page in anomalies)
        novelty = replace(
            novelty,
            max_if_failed=max(novelty.max_if_failed, _compute_quantile(if_failed)),
            max_if_altered=max(novelty.max_if_altered, _compute_quantile(if_altered)),
        )
    max_foreign = FOREIGN_FRACTION_FACTOR * foreign_fraction + FOREIGN_FRACTION_OFFSET
    return replace(
        wrapper,
        tests=tuple(wrapper.tests[index] for index in kept),
        tolerance=min(
            max(_compute_quantile(failures), min_tolerance), len(kept) // _TESTS_PER_FAILURE
        ),
        max_foreign=min(1.0, round(max_foreign, 2)),
        novelty=novelty,
    )


def _compute_quantile(values: Iterable[int], fraction: float = RECOGNIZED_FRACTION) -> int:
    ordered = sorted(values)
    return ordered[int(fraction * len(ordered))] if ordered else 0


def _join_names(names: Iterable[str]) -> str:
    return " ".join(sorted(names))
