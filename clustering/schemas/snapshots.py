"""Read the data of a page's versions in a form that can be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from clustering.errors import PageError
from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor, Spec
from clustering.runtime.items import extract_standard_item
from clustering.runtime.recognition import recognize_page
from clustering.runtime.text import normalize_whitespace
from clustering.schemas.extraction import extract_lone_item
from clustering.wrappers.candidates import parse_document

PAGE_TYPE = "page"  # of a page that has no standard item
FIELDS_KEY = "fields"  # holds the wrapper's fields on a page that has a standard item


@dataclass(frozen=True)
class Snapshot:
    url: str
    type: str
    cluster: str  # the name; "" for a lone page
    values: dict[str, Any]


@dataclass(frozen=True)
class VersionPair:
    """Two versions of a page. None stands for one that does not exist or is not needed."""

    old: Page | None
    new: Page | None
    cluster_id: str | None = None  # of `new`, if it is the stored version of a clustered page


@dataclass(frozen=True)
class SnapshotPair:
    old: Snapshot | None = None
    new: Snapshot | None = None
    error: str = ""  # why the versions cannot be compared


@dataclass(frozen=True)
class SnapshotBatch:
    pairs: Sequence[VersionPair]
    current_specs: Sequence[Spec]  # the site's candidates
    previous_specs: Sequence[Spec]  # its candidates before the pages last changed
    has_all_fields: bool  # beside a standard item: all wrapper fields, or only the user's


def read_snapshot_batch(batch: SnapshotBatch) -> list[SnapshotPair]:
    """Return the snapshots of each of the pairs of `batch`."""
    reader, results = _SnapshotReader(batch), []
    for pair in batch.pairs:
        try:
            results.append(reader.read_pair(pair))
        except PageError as error:
            results.append(SnapshotPair(error=str(error)))
    return results


class _SnapshotReader:
    def __init__(self, batch: SnapshotBatch) -> None:
        self._batch = batch
        self._specs_by_id = {spec["cluster"]: spec for spec in batch.current_specs}
        self._extractors: dict[tuple[int, bool], Extractor] = {}

    def read_pair(self, pair: VersionPair) -> SnapshotPair:
        current_specs, previous_specs = self._batch.current_specs, self._batch.previous_specs
        old, new = (parse_document(p, p.url) if p else None for p in (pair.old, pair.new))
        old_spec = new_spec = None
        if old:
            old_spec = recognize_page(previous_specs, old) or recognize_page(current_specs, old)
        if new:
            new_spec = self._specs_by_id.get(pair.cluster_id) or recognize_page(current_specs, new)
        if new_spec and new_spec["kind"] in ("login", "shell"):
            return SnapshotPair(error=f"it is now a {new_spec['kind']} page" if old else "")
        before, after = self._read(old_spec, old), self._read(new_spec, new)
        if before and after and old_spec is not new_spec and before.values != after.values:
            crossed = self._read(new_spec, old), self._read(old_spec, new)
            before = _remove_wrapper_differences(before, after, *crossed)
        return SnapshotPair(before, after)

    def _read(self, spec: Spec | None, document: Document | None) -> Snapshot | None:
        if document is None or (spec and spec["kind"] != "content"):
            return None
        if spec is None:
            item, cluster = extract_lone_item(document), ""
            fields = (
                {} if item else {"title": normalize_whitespace(document.root.findtext(".//title"))}
            )
        else:
            item = extract_standard_item(spec["item"], document) if spec["item"] else None
            cluster, fields = spec["name"], self._read_fields(spec, document, bool(item))
        if item is None:
            return Snapshot(document.url, PAGE_TYPE, cluster, fields)
        values = {name: value for name, value in item.items() if name not in ("url", "type")}
        values |= {FIELDS_KEY: fields} if fields else {}
        return Snapshot(document.url, item["type"], cluster, values)

    def _read_fields(self, spec: Spec, document: Document, has_item: bool) -> dict[str, Any]:
        is_complete = self._batch.has_all_fields or not has_item
        key = id(spec), is_complete
        if key not in self._extractors:
            added = [field for field in spec["fields"] if field.get("by_example")]
            selected = spec if is_complete else {**spec, "fields": added, "records": []}
            self._extractors[key] = Extractor(selected)
        extractor = self._extractors[key]
        values = extractor.extract_fields(document) | extractor.extract_records(document)
        return {name: value for name, value in values.items() if value not in (None, [])}


def _remove_wrapper_differences(
    before: Snapshot, after: Snapshot, reread_before: Snapshot | None, reread_after: Snapshot | None
) -> Snapshot:
    """Return `before` such that it differs from `after` only where the page changed.

    Each version is read best by the wrapper of its own time, but two wrappers also differ on equal
    pages. `reread_before` and `reread_after` are the versions as the other wrapper reads them.
    """
    if reread_before and before.type != after.type == reread_before.type:
        return reread_before
    old, new = before.values, after.values
    old_reread: Mapping[str, Any] = reread_before.values if reread_before else {}
    new_reread: Mapping[str, Any] = reread_after.values if reread_after else {}
    values = {}
    for name in {**old, **new}:
        is_same = old.get(name) == new_reread.get(name) and old_reread.get(name) == new.get(name)
        value = new.get(name) if is_same else old.get(name, old_reread.get(name))
        if value is not None:
            values[name] = value
    return replace(before, values=values)
