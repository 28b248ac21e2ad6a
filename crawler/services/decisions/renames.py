"""Keep later decisions pointing at the same field when its rename is undone or redone."""

from collections.abc import Iterable

from msgspec.structs import replace

from clustering.decisions import AddField, Decision, DropField, FieldDecision, RenameField
from clustering.errors import PagekinError
from crawler.store.decisions import StoredDecision


def translate_later_decisions(
    rename: RenameField, later: Iterable[StoredDecision], *, is_undo: bool
) -> dict[int, Decision]:
    """Return, by id, each of the `later` decisions that names the renamed field, with its new name.

    Raise PagekinError if one of them has given that name to another field.
    """
    names = (rename.field, _get_new_name(rename))
    old_name, new_name = reversed(names) if is_undo else names
    translated: dict[int, Decision] = {}
    for stored in later:
        decision = stored.decision
        if not isinstance(decision, FieldDecision) or decision.cluster != rename.cluster:
            continue
        attribute = "name" if isinstance(decision, AddField) else "field"
        target = getattr(decision, attribute)
        if target == old_name or target.startswith(f"{old_name}."):
            translated[stored.id] = replace(
                decision, **{attribute: new_name + target[len(old_name) :]}
            )
            if target == old_name and not stored.undone and not isinstance(decision, AddField):
                break  # from here on, the name may be that of another field
        elif not stored.undone and _get_new_name(decision) == new_name:
            raise PagekinError(
                f"a later decision gave the name {new_name} to another field: undo that one first"
            )
    return translated


def _get_new_name(decision: FieldDecision) -> str:
    """Return the full name, such as `group.column`, that `decision` gives to a field, or ""."""
    if isinstance(decision, DropField):
        return ""
    if isinstance(decision, AddField):
        return decision.name
    group_name, dot, _ = decision.field.rpartition(".")
    return group_name + dot + decision.name
