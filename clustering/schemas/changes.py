"""Compare the snapshots of a site's pages: which items were added, removed, moved or changed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import msgspec

from clustering.schemas.entities import get_identifier, get_title
from clustering.schemas.snapshots import FIELDS_KEY, PAGE_TYPE, Snapshot, SnapshotPair
from clustering.values.detection import contains_price

# The rows of a list are matched by the first of these keys that tells them all apart.
_ROW_KEYS = ("sku", "postId", "url", "name")
_UNKEYED_LISTS = ("authors", "breadcrumbs", "images", "performer")
# A field is volatile if it differs on this fraction of the pages that were fetched again.
_VOLATILE_FRACTION = 0.75
_MIN_VOLATILE_PAGE_COUNT = 3
_has_volatile_name = re.compile(
    r"(?i)(?<![a-z])(?:(?:page_?)?views?|viewed|viewing|visits|visitors|hits|aufrufe|vistas|visitas|vues"
    r"|просмотр\w*|token|nonce|csrf|session_?id|request_?id|generated|rendered|related|recommend\w+"
    r"|similar|suggested|also|popular|trending|recently|random)(?![a-z])"
).search
# A shop may well change these on every page at once.
_has_protected_name = re.compile(
    r"(?i)price|currency|availab|stock|salary|sku|gtin|rating|^(?:posts|variants|url)\b|(?:start|end)Date"
).search
_is_relative_time = re.compile(
    r"(?i)\d\D{1,12} (?:ago|назад|fa|önce)\b|\b(?:vor|il y a|hace|há) \d"
).search
_VARYING_PART = re.compile(r"\?[^\s\"]*|[\w-]{24,}|[\w.,:]*\d[\w.,:]*")
_IMAGE_TOKEN = re.compile(r"\?[^\s\"]*")


class ValueChange(NamedTuple):
    old: Any
    new: Any


@dataclass(frozen=True)
class ItemChange:
    change: Literal["added", "removed", "changed"]
    snapshot: Snapshot  # the latest one
    fields: Mapping[str, ValueChange]


def compare_values(old: Any, new: Any, name: str = "") -> Iterator[tuple[str, ValueChange]]:
    """Yield the dotted name of each value that differs between `old` and `new`.

    >>> old, new = ({"variants": [{"sku": "A", "price": price}]} for price in ("5.00", "4.00"))
    >>> dict(compare_values(old, new))
    {'variants.A.price': ValueChange(old='5.00', new='4.00')}
    """
    if old == new:
        return
    is_row_list = isinstance(old, list) and isinstance(new, list) and name not in _UNKEYED_LISTS
    if is_row_list and (key := _find_row_key(old, new)):
        old, new = ({row[key]: _get_row_value(row, key) for row in rows} for rows in (old, new))
    if isinstance(old, dict | None) and isinstance(new, dict | None):
        old, new = old or {}, new or {}
        for key in {**old, **new}:
            yield from compare_values(old.get(key), new.get(key), f"{name}.{key}" if name else key)
    else:
        yield name, ValueChange(old, new)


def _find_row_key(*row_lists: list[Any]) -> str | None:
    for key in _ROW_KEYS:
        if all(len(_collect_keys(rows, key)) == len(rows) for rows in row_lists):
            return key
    return None


def _collect_keys(rows: Iterable[Any], key: str) -> set[str]:
    return {row[key] for row in rows if isinstance(row, dict) and isinstance(row.get(key), str)}


def _get_row_value(row: dict[str, Any], key: str) -> Any:
    return row["value"] if row.keys() == {key, "value"} else row


def _get_identifier(snapshot: Snapshot) -> tuple[str, str] | None:
    if snapshot.type == PAGE_TYPE:
        return None
    return get_identifier({"type": snapshot.type, **snapshot.values})


def needs_other_pages(pairs: Iterable[SnapshotPair]) -> bool:
    """Return whether an added or removed page has an identifier that another page may have."""
    return any(_get_identifier(s) for p in pairs if not (p.old and p.new) and (s := p.old or p.new))


def find_changes(
    pairs: Sequence[SnapshotPair], unchanged: Sequence[Snapshot], unfetched: Sequence[Snapshot]
) -> list[ItemChange]:
    """Return the changes in `pairs`. The other snapshots show where an item came from or went."""
    kept = [*unchanged, *(pair.new for pair in pairs if pair.old and pair.new)]
    added = [pair.new for pair in pairs if pair.new and not pair.old]
    removed = [pair.old for pair in pairs if pair.old and not pair.new]
    kept_keys = set(map(_get_entity_key, kept)) - {None}
    # Another URL of an item that is still at its old one is no change.
    added = [snapshot for snapshot in added if _get_entity_key(snapshot) not in kept_keys]
    removed = [snapshot for snapshot in removed if _get_entity_key(snapshot) not in kept_keys]
    origins = _match_moves([*removed, *unfetched], added, kept)
    moved_keys = set(map(_get_entity_key, origins.values()))
    changes = [_build_change(pair.old, pair.new) for pair in pairs if pair.old and pair.new]
    for snapshot in added:
        if origin := origins.get(snapshot.url):
            changes.append(_build_change(origin, snapshot))
        else:
            changes.append(ItemChange("added", snapshot, dict(compare_values({}, snapshot.values))))
    changes += [
        ItemChange("removed", snapshot, dict(compare_values(snapshot.values, {})))
        for snapshot in removed
        if _get_entity_key(snapshot) not in moved_keys
    ]
    return [change for change in changes if change.fields or change.change != "changed"]


def _get_entity_key(snapshot: Snapshot) -> tuple[tuple[str, str], str] | None:
    identifier = _get_identifier(snapshot)
    return (identifier, get_title(snapshot.values)) if identifier else None


def _match_moves(
    departed: Sequence[Snapshot], added: Sequence[Snapshot], kept: Sequence[Snapshot]
) -> dict[str, Snapshot]:
    """Return the old snapshot for each new URL. Under a shared identifier the title must match."""
    titles: dict[tuple[bool, tuple[str, str]], set[str]] = {}
    for is_old, snapshots in ((True, [*departed, *kept]), (False, [*added, *kept])):
        for identifier, title in filter(None, map(_get_entity_key, snapshots)):
            titles.setdefault((is_old, identifier), set()).add(title)

    def get_key(snapshot: Snapshot) -> object:
        key = _get_entity_key(snapshot)
        is_unique = key and all(
            len(titles.get((is_old, key[0]), ())) == 1 for is_old in (True, False)
        )
        return key[0] if key and is_unique else key

    origins = {get_key(snapshot): snapshot for snapshot in reversed(departed)}
    return {s.url: origins[key] for s in added if (key := get_key(s)) and key in origins}


def _build_change(old: Snapshot, new: Snapshot) -> ItemChange:
    moved = {"url": ValueChange(old.url, new.url)} if old.url != new.url else {}
    return ItemChange("changed", new, moved | dict(compare_values(old.values, new.values)))


def remove_volatile_fields(
    changes: Sequence[ItemChange], fetched_counts: Mapping[str, int]
) -> tuple[list[ItemChange], Counter[str]]:
    """Return `changes` without what differs on every fetch, and each such field's page count.

    `fetched_counts` has, by cluster name, the number of pages that were fetched both times.
    """
    edited = [change for change in changes if change.change == "changed"]
    counts = Counter(
        (change.snapshot.cluster, name)
        for change in edited
        for name in {_get_column_name(change, name) for name in change.fields}
    )
    kept, ignored_counts = [], Counter[str]()
    for change in changes:
        cluster = change.snapshot.cluster
        min_count = max(
            _MIN_VOLATILE_PAGE_COUNT, _VOLATILE_FRACTION * fetched_counts.get(cluster, 0)
        )
        ignored = {
            name: column_name
            for name in change.fields
            if change.change == "changed"
            and _is_volatile(
                change,
                name,
                counts[cluster, column_name := _get_column_name(change, name)] >= min_count,
            )
        }
        ignored_counts.update(set(ignored.values()))
        fields = {name: value for name, value in change.fields.items() if name not in ignored}
        if fields or change.change != "changed":
            kept.append(replace(change, fields=fields))
    return kept, ignored_counts


def _get_column_name(change: ItemChange, name: str) -> str:
    """Return `name`, or for a cell of a wrapper's record group, the name of the group."""
    return name.partition(".")[0] if change.snapshot.type == PAGE_TYPE else name


def _is_volatile(change: ItemChange, name: str, is_frequent: bool) -> bool:
    old, new = (msgspec.json.encode(value).decode() for value in change.fields[name])
    column_name = _get_column_name(change, name)
    if name.startswith(f"{FIELDS_KEY}.") and change.snapshot.type != PAGE_TYPE:
        return False  # the user added this field
    if _has_protected_name(column_name):
        return False
    if "image" in column_name.lower() and _IMAGE_TOKEN.sub("", old) == _IMAGE_TOKEN.sub("", new):
        return True
    has_same_words = _VARYING_PART.sub("#", old) == _VARYING_PART.sub("#", new)
    if has_same_words and _is_relative_time(old):
        return True
    if change.snapshot.type != PAGE_TYPE:
        return has_same_words and (is_frequent or bool(_has_volatile_name(column_name)))
    is_price = contains_price(old) and column_name == name and not old.startswith("[")
    return not is_price and (is_frequent or bool(_has_volatile_name(column_name)))
