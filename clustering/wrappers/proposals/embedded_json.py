"""Propose fields from embedded JSON: JSON-LD and application state."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from clustering.runtime.document import Document, parse_script_json
from clustering.runtime.json_ld import JSON_LD_XPATH, parse_json
from clustering.values.detection import detect_type
from clustering.wrappers.proposals.types import FieldProposal, GroupProposal, Proposals
from clustering.wrappers.sample.counting import group_by
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.steps import quote_literal

# Application state can be megabytes; a page's subject comes early and at a small depth.
_MAX_VALUES, _MAX_DEPTH, _MAX_ROWS = 600, 9, 12
_MAX_ASSIGNMENT_OFFSET, _MAX_ASSIGNMENTS = 2000, 3
_BOILERPLATE_TYPES = frozenset(
    ("BreadcrumbList", "WebSite", "SiteNavigationElement", "SearchAction", "ReadAction")
)
_INTERNAL_KEY = re.compile(
    r"^[@_]|^(buildId|query|isFallback|gss?p|locales?|i18n|messages|translations|potentialAction"
    r"|mainEntityOfPage|isPartOf|breadcrumb|width|height|config|runtimeConfig)$|token|nonce|csrf",
    re.IGNORECASE,
)
# An assignment of JSON to a variable whose name suggests page data.
_STATE_ASSIGNMENT = re.compile(
    r"""(?:window\.|self\.|var\ |let\ |const\ )
    ([\w$]{0,30}(?:state|data|store|props|product|initial|context|model)[\w$]{0,30}\ ?=)
    \s*(?:\[?\s*\{\s*"|JSON\.parse\(")""",
    re.VERBOSE | re.IGNORECASE,
)
_SETTINGS_ID = re.compile(r"config|settings|i18n", re.IGNORECASE)
_GENERIC_KEYS = frozenset({"name", "url", "value", "text", "id", "amount"})
_ENVELOPE_KEYS = frozenset({"props", "pageProps", "data", "mainEntity", "item", "node", ""})


class _Leaf(NamedTuple):
    """A scalar, a list of scalars or a list of objects in one scope's JSON."""

    scope: Node
    script_xpath: str
    json_path: str
    name: str
    value: Any

    @property
    def is_object_list(self) -> bool:
        return isinstance(self.value, list) and isinstance(self.value[0], dict)


def propose_json_fields(sample: Sample) -> Proposals:
    """Return a field for each JSON value in `sample`, and a group for each list of objects."""
    page_objects = [list(_iter_objects(document)) for document in sample.documents]
    # If every page has one top-level object, a path need not filter by type.
    is_single = all(
        len(document.select(JSON_LD_XPATH)) <= 1 for document in sample.documents
    ) and all(
        path.startswith("@")
        for items in page_objects
        for xpath, path, _ in items
        if xpath == JSON_LD_XPATH
    )
    leaves = [
        leaf
        for root, objects in zip(sample.roots, page_objects, strict=True)
        for xpath, path, data in objects
        for leaf in _iter_leaves(
            root, xpath, "" if is_single else path.replace("@ |", "[@][] |"), data
        )
    ]
    lists = _group_by_path([leaf for leaf in leaves if leaf.is_object_list])
    return Proposals(_propose_values(leaves), list(map(_propose_rows, lists)))


def _group_by_path(leaves: list[_Leaf]) -> list[list[_Leaf]]:
    return list(group_by(leaves, lambda leaf: (leaf.script_xpath, leaf.json_path)).values())


def _propose_values(leaves: list[_Leaf]) -> list[FieldProposal]:
    proposals = []
    for group in _group_by_path([leaf for leaf in leaves if not leaf.is_object_list]):
        values: dict[Node, tuple[str, ...]] = {}
        for leaf in group:
            items = leaf.value if isinstance(leaf.value, list) else [leaf.value]
            texts = (" ".join(v.split()) if isinstance(v, str) else json.dumps(v) for v in items)
            values.setdefault(leaf.scope, tuple(texts))
        proposals.append(
            FieldProposal(
                values,
                script_xpath=group[0].script_xpath,
                json_path=group[0].json_path,
                many=any(isinstance(leaf.value, list) for leaf in group),
                type=detect_type([items[0] for items in values.values()], False),
                declared_name=group[0].name,
            )
        )
    return proposals


def _propose_rows(lists: list[_Leaf]) -> GroupProposal:
    rows = {
        Node("#json", None, leaf.scope, leaf.scope.page_index): data
        for leaf in lists
        for data in leaf.value[:_MAX_ROWS]
    }
    cells = [cell for row, data in rows.items() for cell in _iter_leaves(row, "", "", data)]
    _, script_xpath, json_path, name, _ = lists[0]
    return GroupProposal(list(rows), _propose_values(cells), script_xpath, json_path, name)


def _iter_objects(document: Document) -> Iterator[tuple[str, str, Any]]:
    """Yield each object in `document` after its script's XPath and its own JMESPath."""
    for data in document.parse_scripts(JSON_LD_XPATH):
        yield from _iter_json_ld_objects(data)
    for script in document.select("//script"):
        identifier, text = script.get("id"), script.text or ""
        if script.get("type") == "application/json" and identifier and identifier.isprintable():
            if not _SETTINGS_ID.search(identifier):
                yield f"//script[@id={quote_literal(identifier)}]", "", parse_json(text)
        elif script.get("type", "module").endswith(("script", "module")):
            for assignment in _find_assignments(text[:_MAX_ASSIGNMENT_OFFSET]):
                xpath = f'//script[contains(., "{assignment}")]'
                yield xpath, "", parse_script_json(script, xpath)


@lru_cache(maxsize=256)  # most of a site's scripts are the same on every page
def _find_assignments(script_start: str) -> list[str]:
    return _STATE_ASSIGNMENT.findall(script_start)[:_MAX_ASSIGNMENTS]


def _iter_json_ld_objects(data: Any) -> Iterator[tuple[str, str, Any]]:
    path, items = ("[@][]", data) if isinstance(data, list) else ("@", [data])
    if isinstance(data, dict) and isinstance(data.get("@graph"), list):
        path, items = '"@graph"', data["@graph"]
    for item in items:
        declared = item.get("@type") if isinstance(item, dict) else None
        name = declared[0] if isinstance(declared, list) and declared else declared
        if isinstance(name, str) and name.isalnum() and name not in _BOILERPLATE_TYPES:
            is_single = declared == name
            test = (
                f"\"@type\"=='{name}'" if is_single else f"contains(to_array(\"@type\"), '{name}')"
            )
            yield JSON_LD_XPATH, f"{path} | [?{test}] | [0]", item


def _iter_leaves(scope: Node, script_xpath: str, start_path: str, data: Any) -> Iterator[_Leaf]:
    queue: list[tuple[str, tuple[str, ...], Any]] = [(start_path, (), data)]
    for path, keys, value in islice(queue, _MAX_VALUES):
        if isinstance(value, dict):
            if len(keys) < _MAX_DEPTH:
                queue += [
                    (f"{path}.{_quote_key(key)}" if path else _quote_key(key), (*keys, key), child)
                    for key, child in value.items()
                    if key.isprintable() and key and not _INTERNAL_KEY.search(key)
                ]
        elif not keys or value in (None, "", []):
            continue
        elif not isinstance(value, list) or all(isinstance(v, str | int | float) for v in value):
            yield _Leaf(scope, script_xpath, path, _derive_name(keys), value)
        elif all(isinstance(item, dict) for item in value):
            if len(value) == 1 or keys[-1] in ("offers", "author"):
                queue.append((f"{path}[0]", keys, value[0]))
            yield _Leaf(scope, script_xpath, path, _derive_name(keys), value)


def _quote_key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else json.dumps(key)


def _derive_name(keys: tuple[str, ...]) -> str:
    """Return the name of the value at `keys`: "author" for `author.name`."""
    parent = keys[-2] if len(keys) > 1 else ""
    if keys[-1] not in _GENERIC_KEYS or parent in _ENVELOPE_KEYS or "pageProps" in keys[-3:-2]:
        return keys[-1]
    return f"{parent} {keys[-1]}" if keys[-1] in ("id", "url") and parent != "image" else parent
