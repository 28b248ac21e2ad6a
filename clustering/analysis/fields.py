"""Publish each cluster's fields: keep or repair the earlier ones, and learn the user's examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from clustering.analysis.state import ClusterState, LearnedExample
from clustering.decisions import AddField, FieldDecision, RenameField
from clustering.pages import Page, PageSource
from clustering.wrappers.coverage import add_coverages, count_matches
from clustering.wrappers.edits import apply_field_decisions, index_parts, rename_part
from clustering.wrappers.example_choice import choose_option, choose_priority, combine_fields
from clustering.wrappers.examples.fields import find_example_fields
from clustering.wrappers.induction import build_example_rows
from clustering.wrappers.model import Field, RecordGroup, Wrapper, get_source_key, mark_missing
from clustering.wrappers.repair.search import SEARCH_PAGE_COUNT
from clustering.wrappers.repair.snapshots import WrapperSnapshot
from clustering.wrappers.repair.tracking import EMPTY_XPATH, FieldTracker
from clustering.wrappers.repair.wrapper import (
    SNAPSHOT_PAGE_COUNT,
    WrapperTracker,
    refresh_examples,
)
from clustering.wrappers.sample.sampling import draw_pool, parse_documents

# The observed pages of a snapshot that are read again; a merged cluster has several snapshots.
_MAX_OBSERVED_PAGE_COUNT = 40


@dataclass(frozen=True)
class FieldTask:
    """The input for one cluster."""

    page_indices: Sequence[int]
    wrapper: Wrapper  # measured, and without the user's decisions
    state: ClusterState
    decisions: Sequence[FieldDecision]
    # If False, `wrapper` is the published one already, and only the examples are updated.
    is_induced: bool = True
    # The fields and groups whose pages may be in another cluster now. They go if they are empty.
    optional_names: frozenset[str] = frozenset()


@dataclass(frozen=True)
class PublishedFields:
    """The result for one cluster."""

    wrapper: Wrapper
    state: ClusterState
    examples: dict[AddField, Field]


def publish_fields(pages: PageSource, tasks: Mapping[str, FieldTask]) -> dict[str, PublishedFields]:
    """Return the published fields of each cluster in `tasks`, measured on all of its pages."""
    indices = {url: index for index, url in enumerate(pages.urls)}
    jobs = [
        (_draw_sample(task, pages.urls, indices), replace(task, page_indices=()))
        for task in tasks.values()
    ]
    results = list(pages.run(_track_cluster, jobs))
    unmeasured = list(map(_collect_unmeasured, tasks.values(), results))
    groups = [
        task.page_indices if wrapper.fields or wrapper.records else ()
        for task, wrapper in zip(tasks.values(), unmeasured, strict=True)
    ]
    counts = count_matches(pages, unmeasured, groups)
    published = {}
    for n, (cluster_id, task) in enumerate(tasks.items()):
        result = _set_coverages(
            results[n], task, add_coverages(unmeasured[n], [*counts[n].values()])
        )
        moved_urls = {e.url for e in result.examples if e.url in indices}
        moved_urls -= {pages.urls[index] for index in task.page_indices} if moved_urls else set()
        published[cluster_id] = _remove_moved_parts(result, task, moved_urls)
    return published


def _draw_sample(task: FieldTask, urls: Sequence[str], indices: Mapping[str, int]) -> list[int]:
    """Return the pages of the examples, those of the snapshots, and a pool of other pages."""
    example_urls = [d.url for d in reversed(task.decisions) if isinstance(d, AddField)]
    observed_urls = [url for old in task.state.examples for url in old.snapshot.present]
    observed_urls += task.state.snapshot.list_urls() if task.is_induced else []
    if not (example_urls or observed_urls):
        return draw_pool(task.page_indices, urls, SNAPSHOT_PAGE_COUNT)
    members = set(task.page_indices)
    known = (indices.get(url) for url in dict.fromkeys([*example_urls, *observed_urls]))
    sample = [index for index in known if index is not None and index in members]
    sample = sample[: len(example_urls) + _MAX_OBSERVED_PAGE_COUNT]
    return list(dict.fromkeys([*sample, *draw_pool(task.page_indices, urls)]))


def _track_cluster(pages: list[Page], task: FieldTask) -> PublishedFields:
    """Return the cluster's fields from its sample `pages`, before they are measured."""
    tracker = WrapperTracker(parse_documents(pages), task.wrapper, task.state.snapshot.page_texts)
    wrapper, snapshot = task.wrapper, task.state.snapshot
    if task.is_induced:
        if snapshot != WrapperSnapshot():
            wrapper = tracker.track_wrapper(snapshot, _list_reserved_names(task.decisions))
        if wrapper != task.wrapper:
            wrapper = replace(wrapper, example_rows=build_example_rows(wrapper, tracker.documents))
        snapshot = tracker.take_snapshot(wrapper, snapshot)
    learner = _ExampleLearner(tracker, task.state.examples)
    decided = wrapper
    for decision in task.decisions:
        if isinstance(decision, AddField):
            learner.learn_example(decision, decided)
        decided = apply_field_decisions(decided, [decision], learner.fields)
    state = replace(task.state, snapshot=snapshot, examples=tuple(learner.learned.values()))
    return PublishedFields(wrapper, state, learner.fields)


def _list_reserved_names(decisions: Sequence[FieldDecision]) -> set[str]:
    """Return the names that the user has given, which no newly induced field may take."""
    names = {d.name for d in decisions if isinstance(d, AddField)}
    for decision in decisions:
        if isinstance(decision, RenameField):
            group_name, dot, _ = decision.field.rpartition(".")
            names.add(group_name + dot + decision.name)
    return names


class _ExampleLearner:
    """Turns a cluster's examples, oldest first, into fields."""

    def __init__(self, tracker: WrapperTracker, learned: Sequence[LearnedExample]) -> None:
        self._tracker = tracker
        self.learned = {old.decision: old for old in learned}
        self.fields: dict[AddField, Field] = {}

    def learn_example(self, example: AddField, wrapper: Wrapper) -> None:
        """Set `fields[example]`, given the `wrapper` after the decisions before `example`."""
        parts = index_parts(wrapper.fields, wrapper.records)
        group_name, _, name = example.name.rpartition(".")
        group, existing = parts.get(group_name), parts.get(example.name)
        if isinstance(group, Field) or (example.rows and (group is None or group.json_path)):
            return
        if not isinstance(existing, Field) or existing.xpath == EMPTY_XPATH:
            existing = None
        tracker = self._tracker.get_field_tracker(group)
        old = self.learned.get(example)
        learned = old or self._choose_selector(example, existing, tracker)
        if learned is None:
            return
        chosen = tracker.track_fields([old.snapshot])[0] if old else learned.snapshot.field
        chosen = replace(chosen, name=learned.snapshot.field.name, by_example=True)
        [snapshot] = self._tracker.observe_fields([chosen], group, [learned.snapshot])
        self.learned[example] = replace(learned, snapshot=snapshot)
        field = combine_fields(chosen, existing, learned.priority)
        field = replace(field, name=name, found_as="", by_example=True)
        self.fields[example] = refresh_examples(field, tracker.sample)

    def _choose_selector(
        self, example: AddField, existing: Field | None, tracker: FieldTracker
    ) -> LearnedExample | None:
        documents = sorted(tracker.sample.documents, key=lambda page: page.url != example.url)
        fields = find_example_fields(
            example, documents[:SEARCH_PAGE_COUNT], tracker.sample.rows_xpath
        )
        if not fields:
            return None
        observed = tracker.observe_field(existing) if existing else None
        confirmed_urls = {e.url for e in self.fields if e.name == example.name} - {example.url}
        options = list(map(tracker.observe_field, fields))
        chosen = choose_option(options, example.url, observed, confirmed_urls)
        priority = choose_priority(chosen, example.url, observed, confirmed_urls)
        return LearnedExample(example, chosen, priority)


def _collect_unmeasured(task: FieldTask, result: PublishedFields) -> Wrapper:
    """Return a wrapper of the fields and groups in `result` whose coverage is not known."""
    known = _index_by_source(task.wrapper)
    fields = [*result.wrapper.fields, *(f for e, f in result.examples.items() if not e.rows)]
    groups = [*result.wrapper.records, *_build_example_groups(result, task).values()]
    return Wrapper(
        fields=tuple(field for field in fields if get_source_key(field) not in known),
        records=tuple(replace(g, rows=0) for g in groups if _get_group_key(g) not in known),
    )


def _build_example_groups(result: PublishedFields, task: FieldTask) -> dict[AddField, RecordGroup]:
    """Return a group for each added column, whose second column makes every row count."""
    groups = {}
    for index, decision in enumerate(task.decisions):
        if isinstance(decision, AddField) and decision.rows and decision in result.examples:
            wrapper = apply_field_decisions(result.wrapper, task.decisions[:index], result.examples)
            group = next(g for g in wrapper.records if g.name == decision.name.partition(".")[0])
            groups[decision] = replace(group, columns=(result.examples[decision], Field("", ".")))
    return groups


def _get_group_key(group: RecordGroup) -> object:
    return get_source_key(group), frozenset(map(get_source_key, group.columns))


def _index_by_source(wrapper: Wrapper) -> dict[object, Field | RecordGroup]:
    parts: dict[object, Field | RecordGroup] = {get_source_key(f): f for f in wrapper.fields}
    return parts | {_get_group_key(group): group for group in wrapper.records}


def _set_coverages(result: PublishedFields, task: FieldTask, measured: Wrapper) -> PublishedFields:
    """Return `result` with the coverages of the task's wrapper and of `measured`."""
    groups = {_get_group_key(g): g for g in (*task.wrapper.records, *measured.records)}
    coverages = {get_source_key(f): f.coverage for f in (*task.wrapper.fields, *measured.fields)}

    def update_field(field: Field, coverages: Mapping[object, float]) -> Field:
        coverage = coverages[get_source_key(field)]
        is_required = field.required and coverage == 1
        return mark_missing(replace(field, coverage=coverage, required=is_required))

    def update_group(group: RecordGroup) -> RecordGroup:
        known = groups[_get_group_key(group)]
        own: dict[object, float] = {get_source_key(c): c.coverage for c in known.columns}
        columns = tuple(update_field(column, own) for column in group.columns)
        return mark_missing(
            replace(group, coverage=known.coverage, rows=known.rows, columns=columns)
        )

    example_groups = _build_example_groups(result, task)
    examples = {
        example: update_group(example_groups[example]).columns[0]
        if example.rows
        else update_field(field, coverages)
        for example, field in result.examples.items()
    }
    wrapper = replace(
        result.wrapper,
        fields=tuple(update_field(field, coverages) for field in result.wrapper.fields),
        records=tuple(map(update_group, result.wrapper.records)),
    )
    return replace(result, wrapper=wrapper, examples=examples)


def _remove_moved_parts(
    result: PublishedFields, task: FieldTask, moved_urls: set[str]
) -> PublishedFields:
    """Return `result` less its empty parts whose pages, such as `moved_urls`, are elsewhere."""
    wrapper, snapshot = result.wrapper, result.state.snapshot
    parts: tuple[Field | RecordGroup, ...] = (*wrapper.fields, *wrapper.records)
    removed = {part.name for part in parts if part.missing} & task.optional_names
    for name in removed:
        wrapper = rename_part(wrapper, name, None)
    return PublishedFields(
        wrapper,
        replace(result.state, snapshot=snapshot.remove_parts(removed)),
        {e: f for e, f in result.examples.items() if not (f.missing and e.url in moved_urls)},
    )
