"""Combine a cluster's published fields with a newly induced wrapper."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from clustering.runtime.document import Document
from clustering.wrappers.model import (
    Field,
    Part,
    RecordGroup,
    Wrapper,
    add_fallbacks,
    choose_unique_name,
    get_source_key,
)
from clustering.wrappers.repair.matching import (
    MIN_MATCH_SCORE,
    compute_agreement,
    is_intact,
    score_match,
)
from clustering.wrappers.repair.snapshots import (
    FieldSnapshot,
    GroupSnapshot,
    PageSample,
    WrapperSnapshot,
    hash_page_texts,
    limit_observations,
)
from clustering.wrappers.repair.tracking import FieldTracker

# The pages that a snapshot holds. More pages identify rarer fields, and slow every analysis.
SNAPSHOT_PAGE_COUNT = 12
# A record group is the published one if it has this fraction of its columns.
_MIN_COLUMN_FRACTION = 0.5
_EXAMPLE_COUNT = 3
_EXAMPLE_LENGTH = 160


class WrapperTracker:
    """Finds published fields and record groups in `documents`, a sample of one cluster."""

    def __init__(
        self, documents: Sequence[Document], induced: Wrapper, old_page_texts: Mapping[str, bytes]
    ) -> None:
        self._old_page_texts = old_page_texts
        self.documents, self._induced = documents, induced
        self._trackers: dict[object, FieldTracker] = {}

    def get_field_tracker(self, group: RecordGroup | None = None) -> FieldTracker:
        """Return the tracker of the page-level fields, or of the columns of `group`."""
        key = group and get_source_key(group)
        if key not in self._trackers:
            induced = self._induced.fields if group is None else ()
            for other in self._induced.records:
                induced = other.columns if get_source_key(other) == key else induced
            self._trackers[key] = FieldTracker(
                PageSample(self.documents, group), induced, self._old_page_texts
            )
        return self._trackers[key]

    def track_wrapper(self, published: WrapperSnapshot, reserved_names: Collection[str]) -> Wrapper:
        """Return the induced wrapper with the `published` fields first, under their names.

        A new field takes none of `reserved_names`, which has columns as `group.column`.
        """
        fields = self._track_fields(published.fields, None, reserved_names)
        groups: dict[str, RecordGroup] = {}
        unused = list(self._induced.records)
        for old in published.groups:
            group = self._match_group(old, unused)
            unused = [other for other in unused if not self._has_same_rows(other, group)]
            prefix = f"{group.name}."
            reserved = {n.removeprefix(prefix) for n in reserved_names if n.startswith(prefix)}
            columns = self._track_fields(old.columns, group, reserved)
            groups[group.name] = replace(group, columns=columns)
        taken_names = {*reserved_names, *groups, *(field.name for field in fields)}
        records = (*groups.values(), *_assign_unique_names(unused, taken_names))
        next_page, old_link = self._induced.next_page, published.next_page
        if not next_page and old_link and self.get_field_tracker().observe_field(old_link).present:
            next_page = old_link
        return replace(self._induced, fields=fields, records=records, next_page=next_page)

    def take_snapshot(self, wrapper: Wrapper, previous: WrapperSnapshot) -> WrapperSnapshot:
        """Return the snapshot of `wrapper`. A part with no value keeps its `previous` one."""
        old_groups = {old.group.name: old for old in previous.groups}
        groups = []
        for group in wrapper.records:
            old = old_groups.get(group.name, GroupSnapshot(group, ()))
            columns = self.observe_fields(group.columns, group, old.columns)
            groups.append(GroupSnapshot(replace(group, columns=()), columns))
        fields = self.observe_fields(wrapper.fields, None, previous.fields)
        page_texts = {p.url: hash_page_texts(p) for p in self.documents[:SNAPSHOT_PAGE_COUNT]}
        return WrapperSnapshot(fields, tuple(groups), wrapper.next_page, page_texts)

    def observe_fields(
        self, fields: Sequence[Field], group: RecordGroup | None, previous: Sequence[FieldSnapshot]
    ) -> tuple[FieldSnapshot, ...]:
        """Return a snapshot of each of `fields`, or its `previous` one if it has no value."""
        old_snapshots = {old.field.name: old for old in previous}
        snapshots = map(self.get_field_tracker(group).observe_field, fields)
        return tuple(
            limit_observations(new, SNAPSHOT_PAGE_COUNT)
            if new.present
            else old_snapshots.get(new.field.name, new)
            for new in snapshots
        )

    def _track_fields(
        self,
        published: Sequence[FieldSnapshot],
        group: RecordGroup | None,
        reserved_names: Collection[str],
    ) -> tuple[Field, ...]:
        tracker = self.get_field_tracker(group)
        fields: dict[str, Field] = {}
        # After a merge, a name has one snapshot from each of the merged clusters.
        for old, field in zip(published, tracker.track_fields(published), strict=True):
            first = fields.get(field.name)
            fields[field.name] = _combine_fields(first, field, old, tracker) if first else field
        examples = {get_source_key(field): field.examples for field in tracker.induced_fields}
        tracked = [
            replace(field, examples=examples[key])
            if (key := get_source_key(field)) in examples
            else refresh_examples(field, tracker.sample)
            for field in fields.values()
        ]
        new = _assign_unique_names(tracker.list_new_fields(tracked), {*reserved_names, *fields})
        return (*tracked, *new)

    def _match_group(self, old: GroupSnapshot, induced: Sequence[RecordGroup]) -> RecordGroup:
        """Return the group with the row selector that gives the `old` columns today."""
        group = replace(old.group, repaired_from="")
        observe_field = self.get_field_tracker(group).observe_field
        current = [observe_field(column.field) for column in old.columns]
        min_count = _MIN_COLUMN_FRACTION * sum(bool(column.present) for column in old.columns)
        if sum(map(is_intact, old.columns, current)) >= max(min_count, 1):
            return group
        scored = [(self._score_columns(old, other), other) for other in induced]
        scores, best = max(scored, key=lambda pair: sum(pair[0]), default=([], group))
        if len(scores) >= max(min_count, 1):
            is_same = get_source_key(best) == get_source_key(group)
            return replace(best, name=group.name, repaired_from="" if is_same else group.selector)
        return group

    def _score_columns(self, old: GroupSnapshot, group: RecordGroup) -> list[float]:
        """Return the score of each `old` column that matches a column of `group`."""
        columns = list(map(self.get_field_tracker(group).observe_field, group.columns))
        scores = (max(score_match(column, new) for new in columns) for column in old.columns)
        return [score for score in scores if score >= MIN_MATCH_SCORE]

    def _has_same_rows(self, first: RecordGroup, second: RecordGroup) -> bool:
        if get_source_key(first) == get_source_key(second):
            return True
        rows = [[page.select(g.xpath) for page in self.documents] for g in (first, second)]
        return not (first.json_path or second.json_path) and any(rows[0]) and rows[0] == rows[1]


def refresh_examples(field: Field, sample: PageSample) -> Field:
    """Return `field` with example values from `sample`, or unchanged if it has none there."""
    by_url = sample.read_values(field, _EXAMPLE_COUNT).values()
    values = (
        [", ".join(values) for values in by_url if values]
        if field.many
        else [value for values in by_url for value in values]
    )
    examples = tuple(dict.fromkeys(value[:_EXAMPLE_LENGTH] for value in values))
    return replace(field, examples=examples[:_EXAMPLE_COUNT] or field.examples)


def _combine_fields(
    first: Field, second: Field, old: FieldSnapshot, tracker: FieldTracker
) -> Field:
    """Return one field with the values of both. `old` is the snapshot of `second`."""
    second = replace(second, many=first.many)
    options = [first, add_fallbacks(first, second), add_fallbacks(second, first)]
    # On the pages of `second` its values count, and elsewhere those of `first`.
    own, other = tracker.observe_field(first).present, tracker.observe_field(second).present
    expected = other | own | {url: other[url] for url in other.keys() & old.present.keys()}
    target = FieldSnapshot(first, dict(expected))
    return max(options, key=lambda option: compute_agreement(target, tracker.observe_field(option)))


def _assign_unique_names(parts: Sequence[Part], taken_names: Collection[str]) -> list[Part]:
    names = {*taken_names, *(part.name for part in parts)}
    renamed = []
    for part in parts:
        name = choose_unique_name([part.name], (), names) if part.name in taken_names else part.name
        names.add(name)
        renamed.append(replace(part, name=name))
    return renamed
