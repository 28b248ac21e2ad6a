"""Run wrappers on every page, and turn their match counts into coverages."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

from clustering.dom.parser import parse_page
from clustering.errors import PageError
from clustering.pages import Page, PageSource
from clustering.runtime.document import Document, compile_json_path, compile_xpath
from clustering.runtime.extractor import FieldReader, Spec, build_field_reader, select_matches
from clustering.runtime.recognition import recognize_page
from clustering.wrappers.model import Field, RecordGroup, Test, Wrapper, to_spec
from clustering.wrappers.recognition.thresholds import ANOMALY_WIDTH, count_anomalies

# One page's counts: 1 or 0 for each test, each field and the next page; for each record group,
# its rows and the rows with a value in each column; and last the `AnomalyCounts`.
Counts: TypeAlias = "array[int]"
_Part = TypeVar("_Part", Field, Test, RecordGroup)
_ROW_BATCH_SIZE = 200  # libxml2 takes quadratic time to receive a list of nodes


class MatchCounter:
    """Counts what `wrapper` matches on a page, without building the values."""

    def __init__(self, wrapper: Wrapper) -> None:
        self._tests = wrapper.tests
        self._known_names = {"classes": wrapper.classes, "novelty": to_spec(wrapper.novelty)}
        fields = [*wrapper.fields, *filter(None, [wrapper.next_page])]
        self._fields = [
            [(spec, build_field_reader(spec | {"many": False})) for spec in to_spec(field.sources)]
            for field in fields
        ]
        self._groups = [(to_spec(group), _build_row_counter(group)) for group in wrapper.records]
        group_width = sum(1 + len(group.columns) for group in wrapper.records)
        self._width = len(self._tests) + len(fields) + group_width + ANOMALY_WIDTH

    def count_page(self, page: Document | None) -> Counts:
        """Return the counts of `page`; all are 0 for None, a page that could not be parsed."""
        if page is None:
            return array("I", [0] * self._width)
        counts = array("I", [bool(page.select(test.xpath)) == test.present for test in self._tests])
        anomalies = count_anomalies(page, self._known_names, not all(counts))
        counts.extend(any(_has_value(*source, page) for source in field) for field in self._fields)
        for group, count_rows in self._groups:
            counts.extend(count_rows(select_matches(group, page)))
        counts.extend(anomalies)
        return counts


def _has_value(field: Spec, read: FieldReader, page: Document) -> bool:
    matches = select_matches(field, page)
    if field["type"] == "rich_text" and matches and hasattr(matches[0], "itertext"):
        return any(text.strip() for match in matches for text in match.itertext())
    return bool(matches and read(matches, page))


def _build_row_counter(group: RecordGroup) -> Callable[[list[Any]], list[int]]:
    """Return a function from rows to their number and the number with a value in each column."""
    sources = [column.sources for column in group.columns]
    if group.json_path:
        paths = [compile_json_path(" || ".join(s.json_path or "@" for s in own)) for own in sources]

        def count_objects(rows: list[Any]) -> list[int]:
            rows = [row for row in rows if row is not None]
            return [
                len(rows),
                *(sum(p.search(r) not in (None, "", []) for r in rows) for p in paths),
            ]

        return count_objects
    # One XPath counts every column, so that no row passes through Python.
    unions = (" | ".join(source.xpath for source in column) for column in sources)
    counters = [f"count($rows[({union})[normalize-space()]])" for union in unions]
    xpath = "concat(" + ', " ", '.join(counters) + ', "")'

    def count_elements(rows: list[Any]) -> list[int]:
        totals = [0] * len(counters)
        for start in range(0, len(rows), _ROW_BATCH_SIZE):
            counts = compile_xpath(xpath)(
                rows[0], rows=rows[start : start + _ROW_BATCH_SIZE]
            ).split()
            totals = [total + int(count) for total, count in zip(totals, counts, strict=True)]
        return [len(rows) if any(totals) else 0, *totals]

    return count_elements


def _iter_documents(pages: Iterable[Page]) -> Iterator[Document | None]:
    for page in pages:
        try:
            yield Document(parse_page(page), page.url)
        except PageError:
            yield None


def _count_batch(
    pages: list[Page], job: tuple[Mapping[int, Wrapper], Sequence[int]]
) -> list[Counts]:
    wrappers, wrapper_indices = job
    counters = {index: MatchCounter(wrapper) for index, wrapper in wrappers.items()}
    pairs = zip(_iter_documents(pages), wrapper_indices, strict=True)
    return [counters[index].count_page(page) for page, index in pairs]


def count_matches(
    pages: PageSource, wrappers: Sequence[Wrapper], groups: Sequence[Sequence[int]]
) -> list[dict[int, Counts]]:
    """Return, for each of `wrappers`, its counts on each page index of its entry in `groups`."""
    results: list[dict[int, Counts]] = [{} for _ in groups]
    wrappers = [replace(wrapper, example_rows=()) for wrapper in wrappers]
    for group_indices in _plan_passes(groups):
        batches = pages.split_batches(group_indices)
        jobs = []
        for batch in batches:
            indices = [group_indices[page_index] for page_index in batch]
            jobs.append((batch, ({index: wrappers[index] for index in indices}, indices)))
        for batch, batch_counts in zip(batches, pages.run(_count_batch, jobs), strict=True):
            for page_index, counts in zip(batch, batch_counts, strict=True):
                results[group_indices[page_index]][page_index] = counts
    return results


def _plan_passes(groups: Sequence[Sequence[int]]) -> list[dict[int, int]]:
    """Return maps from page index to group index. Disjoint `groups` share one pass."""
    passes: list[dict[int, int]] = []
    for group_index, group in enumerate(groups):
        current = next((other for other in passes if other.keys().isdisjoint(group)), None)
        if current is None:
            passes.append(current := {})
        current.update(dict.fromkeys(group, group_index))
    return passes


def add_coverages(wrapper: Wrapper, page_counts: Sequence[Counts]) -> Wrapper:
    """Return `wrapper` with `page_counts` added to the pages that it was measured on."""
    if not page_counts:
        return wrapper
    matrix, width = array("I", b"".join(map(array.tobytes, page_counts))), len(page_counts[0])
    columns = (matrix[offset::width] for offset in range(width))
    page_totals = wrapper.pages, wrapper.pages + len(page_counts)
    tests = tuple(_add_matches(test, sum(next(columns)), *page_totals) for test in wrapper.tests)
    fields = tuple(_add_matches(f, sum(next(columns)), *page_totals) for f in wrapper.fields)
    next_page = wrapper.next_page and _add_matches(
        wrapper.next_page, sum(next(columns)), *page_totals
    )
    records = []
    for group in wrapper.records:
        row_counts = next(columns)
        row_total = group.rows + sum(row_counts)
        cells = tuple(
            _add_matches(c, sum(next(columns)), group.rows, row_total) for c in group.columns
        )
        measured = _add_matches(group, len(row_counts) - row_counts.count(0), *page_totals)
        records.append(replace(measured, columns=cells, rows=row_total))
    return replace(
        wrapper,
        tests=tests,
        fields=fields,
        next_page=next_page,
        records=tuple(records),
        pages=page_totals[1],
    )


def _add_matches(part: _Part, match_count: int, old_total: int, new_total: int) -> _Part:
    return replace(
        part, coverage=(round(part.coverage * old_total) + match_count) / (new_total or 1)
    )


def classify_pages(
    pages: PageSource, indices: Sequence[int], wrappers: Mapping[str, Wrapper]
) -> tuple[list[str | None], dict[str, Wrapper]]:
    """Return the cluster of each of `indices`, and `wrappers` with those pages' coverages added."""
    job = {cluster: replace(wrapper, example_rows=()) for cluster, wrapper in wrappers.items()}
    batches = pages.split_batches(indices)
    clusters: dict[int, str] = {}
    counts: dict[str, list[Counts]] = {cluster: [] for cluster in wrappers}
    results = pages.run(_classify_batch, ((batch, job) for batch in batches))
    for batch, batch_results in zip(batches, results, strict=True):
        for index, result in zip(batch, batch_results, strict=True):
            if result:
                clusters[index], page_counts = result
                counts[clusters[index]].append(page_counts)
    updated = {cluster: add_coverages(w, counts[cluster]) for cluster, w in wrappers.items()}
    return [clusters.get(index) for index in indices], updated


def _classify_batch(
    pages: list[Page], wrappers: Mapping[str, Wrapper]
) -> list[tuple[str, Counts] | None]:
    specs = [
        to_spec(replace(wrapper, fields=(), records=())) | {"cluster": cluster}
        for cluster, wrapper in wrappers.items()
    ]
    counters: dict[str, MatchCounter] = {}
    results: list[tuple[str, Counts] | None] = []
    for page in _iter_documents(pages):
        if page and (spec := recognize_page(specs, page)):
            cluster = spec["cluster"]
            if cluster not in counters:
                counters[cluster] = MatchCounter(wrappers[cluster])
            results.append((cluster, counters[cluster].count_page(page)))
        else:
            results.append(None)
    return results
