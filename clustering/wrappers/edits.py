"""Apply the user's decisions about fields to a wrapper."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from clustering.decisions import AddField, Decision, FieldDecision, RenameField
from clustering.wrappers.model import Field, Part, RecordGroup, Wrapper, choose_unique_name


def select_field_decisions(decisions: Iterable[Decision], cluster_id: str) -> list[FieldDecision]:
    """Return the `decisions` that add, rename or drop a field of the cluster `cluster_id`."""
    return [d for d in decisions if isinstance(d, FieldDecision) and d.cluster == cluster_id]


def apply_field_decisions(
    wrapper: Wrapper, decisions: Iterable[FieldDecision], examples: Mapping[AddField, Field]
) -> Wrapper:
    """Return `wrapper` after `decisions`. `examples` has the field that each example gives."""
    for decision in decisions:
        if not isinstance(decision, AddField):
            new_name = decision.name if isinstance(decision, RenameField) else None
            wrapper = rename_part(wrapper, decision.field, new_name)
        elif decision in examples:
            wrapper = _add_field(wrapper, decision, examples[decision])
    return wrapper


def index_parts(
    fields: Sequence[Field], groups: Sequence[RecordGroup]
) -> dict[str, Field | RecordGroup]:
    """Return `fields`, `groups` and their columns by name; a column's is `group.column`."""
    parts: dict[str, Field | RecordGroup] = {field.name: field for field in fields}
    for group in groups:
        parts.setdefault(group.name, group)
        parts |= {f"{group.name}.{column.name}": column for column in group.columns}
    return parts


def rename_part(wrapper: Wrapper, name: str, new_name: str | None) -> Wrapper:
    """Return `wrapper` with the field, group or `group.column` `name` renamed, or dropped."""
    fields, groups = wrapper.fields, wrapper.records
    group_name, _, column_name = name.partition(".")
    if any(field.name == name for field in fields):
        fields = _rename_in(fields, name, new_name)
    elif column_name:
        groups = tuple(
            replace(group, columns=_rename_in(group.columns, column_name, new_name))
            if group.name == group_name
            else group
            for group in groups
        )
    else:
        groups = _rename_in(groups, name, new_name)
    return _replace_parts(wrapper, fields, [group for group in groups if group.columns])


def _rename_in(parts: Sequence[Part], name: str, new_name: str | None) -> tuple[Part, ...]:
    """Rename the part `name`, or drop it. A part that has `new_name` gets a numbered one."""
    used_names = {part.name for part in parts}
    if new_name is None or name not in used_names:
        return tuple(part for part in parts if part.name != name)
    names = {new_name: choose_unique_name([new_name], (), used_names | {new_name}), name: new_name}
    return tuple(
        replace(p, name=names[p.name], found_as=p.found_as or p.name) if p.name in names else p
        for p in parts
    )


def _add_field(wrapper: Wrapper, example: AddField, field: Field) -> Wrapper:
    """Put a field after the user's other fields, or a column last, replacing one of its name."""
    if not example.rows:
        others = [other for other in wrapper.fields if other.name != field.name]
        fields = sorted([*others, field], key=lambda part: not part.by_example)
        return _replace_parts(wrapper, fields, wrapper.records)
    groups = [
        replace(g, columns=(*_rename_in(g.columns, field.name, None), field))
        if g.name == example.name.partition(".")[0]
        else g
        for g in wrapper.records
    ]
    return _replace_parts(wrapper, wrapper.fields, groups)


def _replace_parts(
    wrapper: Wrapper, fields: Sequence[Field], groups: Sequence[RecordGroup]
) -> Wrapper:
    """Return `wrapper` with `fields` and `groups`, and its example rows under their names."""
    old_groups = {(group.xpath, group.json_path): group for group in wrapper.records}
    rows = []
    for row in wrapper.example_rows:
        records = {}
        for group in groups:
            old = old_groups[group.xpath, group.json_path]
            records[group.name] = [
                _rename_cells(cells, old.columns, group.columns)
                for cells in row["records"][old.name]
            ]
        cells = _rename_cells(row["fields"], wrapper.fields, fields)
        rows.append(row | {"fields": cells, "records": records})
    return replace(wrapper, fields=tuple(fields), records=tuple(groups), example_rows=tuple(rows))


def _rename_cells(
    cells: Mapping[str, Any], old_fields: Sequence[Field], new_fields: Sequence[Field]
) -> dict[str, Any]:
    old_names = {(f.xpath, f.json_path, f.pattern): f.name for f in old_fields}
    return {
        f.name: cells.get(old_names.get((f.xpath, f.json_path, f.pattern), "")) for f in new_fields
    }
