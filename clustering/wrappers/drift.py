"""Compare a site's earlier candidates with its pages and its candidates today."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import Literal

from clustering.pages import Page, PageSource
from clustering.values.detection import detect_type
from clustering.wrappers.candidates import Candidate, Candidates
from clustering.wrappers.coverage import add_coverages, classify_pages, count_matches
from clustering.wrappers.edits import index_parts
from clustering.wrappers.model import Field, RecordGroup, Wrapper
from clustering.wrappers.repair.snapshots import PageSample, abbreviate_value
from clustering.wrappers.sample.sampling import draw_pool, parse_documents

# Coverage varies this much with the pages that happen to be crawled.
DEFAULT_MIN_FALL = 0.1
# A fall counts if it is this many standard errors, so that chance seldom explains it.
_MIN_STANDARD_ERRORS = 2.5
# A field with a lower coverage is in an optional block.
_MANDATORY_COVERAGE = 0.95
# Tests that were learned from few pages may reject up to this fraction of an unchanged template.
_MAX_EXPECTED_REJECTIONS = 0.5
# Fewer values show neither a type nor that a field is constant.
_MIN_VALUE_COUNT = 3
_MAX_QUOTED_LENGTH = 40
_COVERAGE_DIGITS = 3

ChangeKind = Literal[
    "new template",
    "vanished template",
    "not recognised",
    "coverage fell",
    "selector changed",
    "field vanished",
    "type changed",
    "became constant",
    "decision cannot apply",
]
# A field, with its record group if it is a column.
_Source = tuple[Field, RecordGroup | None]


@dataclass(frozen=True)
class Change:
    """One line of `pagekin drift --json`."""

    change: ChangeKind
    cluster: str
    name: str
    field: str | None  # a field, a record group, or `group.column`
    before: float  # a page count for a template, else a coverage
    after: float
    detail: str = ""


def find_drift(
    earlier: Candidates,
    current: Candidates,
    pages: PageSource,
    page_indices: Mapping[str, Sequence[int]],
    min_fall: float = DEFAULT_MIN_FALL,
) -> list[Change]:
    """Return what changed from `earlier` to `current`, running the earlier wrappers on `pages`.

    `page_indices` has the pages of each current cluster.
    """
    changes, groups = _compare_templates(earlier, current, pages, page_indices, min_fall)
    live = [candidate for candidate in earlier.candidates if groups[candidate.cluster]]
    changes += [
        Change("vanished template", c.cluster, c.name, None, c.size, 0)
        for c in earlier.candidates
        if not groups[c.cluster]
    ]
    wrappers = [
        Wrapper(
            fields=c.fields,
            records=tuple(replace(group, rows=0) for group in c.records),
            next_page=c.next_page,
        )
        for c in live
    ]
    counts = count_matches(pages, wrappers, [sorted(groups[c.cluster]) for c in live])
    successors = {candidate.cluster: candidate for candidate in current.candidates}
    for old, wrapper, page_counts in zip(live, wrappers, counts, strict=True):
        falls = list(_find_falls(old, add_coverages(wrapper, [*page_counts.values()]), min_fall))
        new = successors.get(old.cluster, old)
        changes += [*falls, *_find_repairs(old, new, {change.field for change in falls})]
        changes += _find_value_changes(old, new, pages, sorted(groups[old.cluster]))
    return changes


def _compare_templates(
    earlier: Candidates,
    current: Candidates,
    pages: PageSource,
    page_indices: Mapping[str, Sequence[int]],
    min_fall: float,
) -> tuple[list[Change], dict[str, set[int]]]:
    """Return the new and the unrecognized templates, and each earlier cluster's pages today."""
    old = {c.cluster: c for c in earlier.candidates + earlier.other_clusters}
    recognizers = {
        cluster_id: Wrapper(
            c.tests, c.tolerance, classes=c.classes, max_foreign=c.max_foreign, novelty=c.novelty
        )
        for cluster_id, c in old.items()
    }
    recognized_ids = classify_pages(pages, range(len(pages.urls)), recognizers)[0]
    groups: dict[str, set[int]] = {cluster_id: set() for cluster_id in old}
    for index, cluster_id in enumerate(recognized_ids):
        if cluster_id:
            groups[cluster_id].add(index)
    changes = []
    for new in current.candidates + current.other_clusters:
        indices = page_indices[new.cluster]
        votes = Counter(recognized_ids[index] for index in indices)
        # A cluster keeps its id with its URLs, although its markup may fail the earlier tests.
        old_id = new.cluster if new.cluster in old else votes.most_common(1)[0][0]
        if old_id is None:
            changes.append(Change("new template", new.cluster, new.name, None, 0, len(indices)))
            continue
        groups[old_id].update(index for index in indices if not recognized_ids[index])
        rejected_fraction = votes[None] / len(indices)
        expected_fraction = min(_MAX_EXPECTED_REJECTIONS, 2 / (old[old_id].size + 1))
        if rejected_fraction > max(min_fall, DEFAULT_MIN_FALL, expected_fraction):
            fraction = round(1 - rejected_fraction, _COVERAGE_DIGITS)
            changes.append(Change("not recognised", old_id, new.name, None, 1, fraction))
    return changes, groups


def _build_change(
    kind: ChangeKind, old: Candidate, name: str, before: float, after: float, detail: str = ""
) -> Change:
    before, after = round(before, _COVERAGE_DIGITS), round(after, _COVERAGE_DIGITS)
    return Change(kind, old.cluster, old.name, name, before, after, detail)


def _find_falls(old: Candidate, measured: Wrapper, min_fall: float) -> Iterator[Change]:
    """Yield the earlier selectors whose coverage, `measured` today, fell by more than chance."""
    old_parts = index_parts(old.fields, old.records)
    # The columns of a group with no rows have no coverage.
    groups = [group if group.rows else replace(group, columns=()) for group in measured.records]
    pairs = [
        (name, old_parts[name].coverage, part.coverage)
        for name, part in index_parts(measured.fields, groups).items()
    ]
    if old.next_page and measured.next_page:
        pairs.append(("next_page", old.next_page.coverage, measured.next_page.coverage))
    for name, before, after in pairs:
        # A short crawl prefers atypical pages, so an optional block is rarer among later ones.
        growth = max(1, measured.pages / (old.size or 1)) if before < _MANDATORY_COVERAGE else 1
        margin = _compute_sampling_margin(before, after, old.size, measured.pages)
        if before - after * growth > min_fall and (before - after > margin or not after):
            yield _build_change("coverage fell", old, name, before, after)


def _compute_sampling_margin(before: float, after: float, old_size: int, new_size: int) -> float:
    """Return how far a coverage may move only because other pages were crawled."""
    min_size, max_size = sorted((old_size or 1, new_size or 1))
    # That all of a few pages had a value says little about the many more that are known now.
    pooled = (before * old_size + after * new_size) / (min_size + max_size)
    variance = max(before * (1 - before), pooled * (1 - pooled) * (1 - min_size / max_size), 0)
    return _MIN_STANDARD_ERRORS * sqrt(variance / min_size)


def _find_repairs(
    old: Candidate, new: Candidate, fallen_names: set[str | None]
) -> Iterator[Change]:
    """Yield the fields that are missing now, and those whose broken selector was replaced."""
    new_parts = index_parts(new.fields, new.records)
    for name, before in index_parts(old.fields, old.records).items():
        after, group = new_parts.get(name), new_parts.get(name.rpartition(".")[0])
        if after is None or (group and group.missing):
            continue
        if after.missing and not before.missing:
            yield _build_change("field vanished", old, name, before.coverage, 0)
        elif after.selector != before.selector and (after.repaired_from or name in fallen_names):
            detail = f"{before.selector} -> {after.selector}"
            yield _build_change(
                "selector changed", old, name, before.coverage, after.coverage, detail
            )


def _find_value_changes(
    old: Candidate, new: Candidate, pages: PageSource, indices: Sequence[int]
) -> Iterator[Change]:
    """Yield the fields whose values on the pages at `indices` have another type, or one value."""
    old_sources = _index_sources(old)
    sources = old_sources | {n: s for n, s in _index_sources(new).items() if n in old_sources}
    [sample_values] = pages.run(_count_values, [(draw_pool(indices, pages.urls), sources)])
    suspects = {}
    for name, values in sample_values.items():
        before, after = old_sources[name][0], sources[name][0]
        if values.total() < _MIN_VALUE_COUNT:
            continue
        if detail := _describe_type_change(before, [*values.elements()]):
            yield _build_change("type changed", old, name, before.coverage, after.coverage, detail)
        if len(values) == 1 < len(before.examples):
            suspects[name] = sources[name]
    # A sample may miss a rare second value, so every page is read.
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    batches = pages.split_batches(indices if suspects else ())
    for batch_values in pages.run(_count_values, ((batch, suspects) for batch in batches)):
        for name, values in batch_values.items():
            totals[name].update(values)
    for name, values in totals.items():
        if len(values) == 1:
            coverages = old_sources[name][0].coverage, sources[name][0].coverage
            detail = f'always "{next(iter(values))[:_MAX_QUOTED_LENGTH]}"'
            yield _build_change("became constant", old, name, *coverages, detail)


def _index_sources(candidate: Candidate) -> dict[str, _Source]:
    sources: dict[str, _Source] = {field.name: (field, None) for field in candidate.fields}
    for group in candidate.records:
        rows = replace(group, columns=())
        sources |= {f"{group.name}.{column.name}": (column, rows) for column in group.columns}
    return sources


def _count_values(pages: list[Page], sources: Mapping[str, _Source]) -> dict[str, Counter[str]]:
    """Return how often each value of each of `sources` occurs on `pages`."""
    documents = parse_documents(pages)
    samples = {group: PageSample(documents, group) for group in {s[1] for s in sources.values()}}
    counts = {}
    for name, (field, group) in sources.items():
        by_url = filter(None, samples[group].read_values(field).values())
        values = map(", ".join, by_url) if field.many else (v for own in by_url for v in own)
        counts[name] = Counter(map(abbreviate_value, values))
    return counts


def _describe_type_change(old: Field, values: Sequence[str]) -> str:
    """Return `price -> text` if most of `values` lack the type of `old`, else ""."""
    if old.many or not old.examples or detect_type(old.examples) != old.type:
        return ""
    types = Counter(detect_type([value]) for value in values)
    new_type = types.most_common(1)[0][0]
    # Any value is valid text, so a text field changes only if all of its values do.
    is_changed = not types["text"] if old.type == "text" else 2 * types[old.type] < len(values)
    return f"{old.type} -> {new_type}" if is_changed and new_type != old.type else ""
