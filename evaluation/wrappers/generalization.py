"""Score wrappers on pages, and on templates, that they were not induced from."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from random import Random
from statistics import mean
from typing import Any

from clustering.dom.parser import parse_page
from clustering.pages import Page, PageList
from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor, Spec
from clustering.runtime.recognition import recognize_page
from clustering.wrappers.induction import induce_wrapper
from clustering.wrappers.model import to_spec
from clustering.wrappers.validation import WrapperValidator
from evaluation.corpus import PageSet
from evaluation.wrappers.matching import (
    FieldKey,
    collect_expected_values,
    collect_first_values,
    find_best_match,
)
from evaluation.wrappers.perturbations import PERTURBATIONS, Perturbation

TRAINING_PAGE_COUNT = 20
_STABILITY_PAGE_COUNT = 10
_MAX_TRAINING_PAGES, _MAX_TEST_PAGES = 100, 60  # of each template, for `score_classify`
_MIN_TEMPLATE_SIZE = 10


class _CachingPageList(PageList):
    """Caches induction, whose result does not depend on which other template is held out."""

    def __init__(self, pages: Iterable[Page]) -> None:
        super().__init__(pages)
        self._results: dict[tuple[Any, ...], Any] = {}

    def run(
        self, work: Callable[[list[Page], Any], Any], jobs: Iterable[tuple[Sequence[int], Any]]
    ) -> Iterator[Any]:
        for indices, argument in jobs:
            key = (work, *indices)
            result = self._results.get(key) or work([self.pages[i] for i in indices], argument)
            if work is induce_wrapper:
                self._results[key] = result
            yield result


def _learn_wrappers(pages: PageList, groups: Mapping[str, Sequence[int]]) -> list[Spec]:
    wrappers = WrapperValidator(pages).build_wrappers(groups)
    return [to_spec(wrapper) | {"cluster": name} for name, wrapper in wrappers.items()]


def _extract_values(
    wrapper: Spec, page: Page, perturb: Perturbation | None = None
) -> dict[FieldKey, str]:
    root = parse_page(page)
    if perturb:
        perturb(root, Random(page.url))
    return collect_first_values(Extractor(wrapper).extract_item(Document(root, page.url), ""))


def score_transfer(page_set: PageSet) -> dict[str, float]:
    """Return the accuracy on held-out pages of the fields that match the labels in training."""
    labelled = collect_expected_values(page_set.gold())
    pages = [
        p for p in page_set.pages() if any(p.url in expected for expected in labelled.values())
    ]
    if len(pages) < 2 * TRAINING_PAGE_COUNT:
        return {}
    Random(0).shuffle(pages)
    training_pages, test_pages = pages[:TRAINING_PAGE_COUNT], pages[TRAINING_PAGE_COUNT:]
    [wrapper] = _learn_wrappers(PageList(training_pages), {"": range(TRAINING_PAGE_COUNT)})
    extracted = {page.url: _extract_values(wrapper, page) for page in training_pages}
    keys = {
        name: find_best_match({url: expected[url] for url in extracted}, extracted)[1]
        for name, expected in labelled.items()
    }

    def compute_accuracy(perturb: Perturbation | None) -> float:
        outcomes = []
        for page in test_pages:
            values = _extract_values(wrapper, page, perturb)
            for name, key in keys.items():
                if (accepted := labelled[name][page.url]) or key in values:
                    outcomes.append(values.get(key) in accepted)
        return mean(outcomes)

    return {
        "accuracy": compute_accuracy(None),
        "perturbed_accuracy": min(map(compute_accuracy, PERTURBATIONS)),
    }


def _group_by_template(page_set: PageSet) -> tuple[list[Page], dict[str, list[int]]]:
    """Return the pages of `page_set`, and the shuffled indices of each large labelled template."""
    pages, gold = page_set.pages(), page_set.gold()
    groups: dict[str, list[int]] = {}
    for index, page in enumerate(pages):
        groups.setdefault(gold[page.url]["template"], []).append(index)
    for group in groups.values():
        Random(0).shuffle(group)
    return pages, {name: g for name, g in groups.items() if name and len(g) >= _MIN_TEMPLATE_SIZE}


def score_stability(page_set: PageSet) -> dict[str, float]:
    """Return the fraction of all values, labelled or not, that each perturbation preserves."""
    pages, groups = _group_by_template(page_set)
    training_groups = {name: group[:TRAINING_PAGE_COUNT] for name, group in groups.items()}
    preserved_counts: Counter[str] = Counter()
    value_count = 0
    for wrapper in _learn_wrappers(PageList(pages), training_groups):
        for index in groups[wrapper["cluster"]][-_STABILITY_PAGE_COUNT:]:
            original = _extract_values(wrapper, pages[index]).items()
            value_count += len(original)
            for perturb in PERTURBATIONS:
                perturbed = _extract_values(wrapper, pages[index], perturb).items()
                preserved_counts[perturb.__name__] += len(original & perturbed)
    return {name: count / value_count for name, count in preserved_counts.items()}


def _get_family(template: str) -> str:
    return template.partition("/")[0]


def score_classify(page_set: PageSet) -> dict[str, float]:
    """Return the accuracy on held-out pages, and the rejection rate of each held-out family."""
    pages, groups = _group_by_template(page_set)
    training = {name: g[: min(len(g) // 2, _MAX_TRAINING_PAGES)] for name, g in groups.items()}
    test_cases = [
        (_get_family(name), Document(parse_page(pages[index])))
        for name, group in groups.items()
        for index in group[len(training[name]) :][:_MAX_TEST_PAGES]
    ]
    source = _CachingPageList(pages)
    wrappers = _learn_wrappers(source, training)
    matches = ((family, recognize_page(wrappers, document)) for family, document in test_cases)
    accuracy = mean(
        bool(spec and _get_family(spec["cluster"]) == family) for family, spec in matches
    )
    rejections = []
    for held_out in dict.fromkeys(map(_get_family, groups)):
        others = {name: g for name, g in training.items() if _get_family(name) != held_out}
        wrappers = _learn_wrappers(source, others)
        documents = (document for family, document in test_cases if family == held_out)
        rejections += [recognize_page(wrappers, document) is None for document in documents]
    return {"known_accuracy": accuracy, "held_out_rejection": mean(rejections)}
