"""How well clusters agree with labelled templates.

A label `family/variant` marks templates that one wrapper may or may not handle, so two variants
of one family count neither as the same nor as different.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import comb
from statistics import fmean

MIN_TEMPLATE_SIZE = 3  # smaller templates cannot be good clusters, so `template_f1` skips them


@dataclass(frozen=True)
class Agreement:
    ari: float  # the adjusted Rand index
    template_f1: float  # the mean over templates of the F1 of each one's best cluster
    purity: float  # the fraction of pages that are in their cluster's largest family


def compute_agreement(templates: Sequence[str], clusters: Sequence[Hashable | None]) -> Agreement:
    """Return the agreement of each page's label in `templates` with its entry in `clusters`.

    A page with an empty label is ignored. A page whose cluster is None is a singleton cluster.
    """
    cells = Counter(
        (template, (None, page) if cluster is None else (cluster,))
        for page, (template, cluster) in enumerate(zip(templates, clusters, strict=True))
        if template
    )
    if not cells:
        return Agreement(1.0, 1.0, 1.0)
    template_sizes: Counter[str] = Counter()
    family_sizes: Counter[str] = Counter()
    cluster_sizes: Counter[Hashable] = Counter()
    family_cells: Counter[tuple[str, Hashable]] = Counter()
    for (template, cluster), page_count in cells.items():
        template_sizes[template] += page_count
        family_sizes[_get_family(template)] += page_count
        cluster_sizes[cluster] += page_count
        family_cells[_get_family(template), cluster] += page_count

    true_positives = _count_pairs(cells.values())
    false_negatives = _count_pairs(template_sizes.values()) - true_positives
    false_positives = _count_pairs(cluster_sizes.values()) - _count_pairs(family_cells.values())
    true_negatives = comb(cells.total(), 2) - _count_pairs(family_sizes.values()) - false_positives
    scale = (true_positives + false_negatives) * (false_negatives + true_negatives) + (
        true_positives + false_positives
    ) * (false_positives + true_negatives)
    has_errors = false_negatives or false_positives
    ari = (
        2 * (true_positives * true_negatives - false_negatives * false_positives) / scale
        if has_errors
        else 1.0
    )

    best_f1 = dict.fromkeys(template_sizes, 0.0)
    largest: dict[Hashable, int] = dict.fromkeys(cluster_sizes, 0)
    for (template, cluster), page_count in cells.items():
        family_count = family_cells[_get_family(template), cluster]
        f1 = (
            2
            * page_count
            / (template_sizes[template] + page_count + cluster_sizes[cluster] - family_count)
        )
        best_f1[template] = max(best_f1[template], f1)
        largest[cluster] = max(largest[cluster], family_count)
    f1_scores = [f1 for name, f1 in best_f1.items() if template_sizes[name] >= MIN_TEMPLATE_SIZE]
    return Agreement(ari, fmean(f1_scores or [1.0]), sum(largest.values()) / cells.total())


def _get_family(template: str) -> str:
    return template.partition("/")[0]


def _count_pairs(sizes: Iterable[int]) -> int:
    return sum(comb(size, 2) for size in sizes)
