"""Select the raw values of an item attribute's source: HTML, JSON-LD, script state or the URL."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from clustering.runtime.document import Document, compile_xpath
from clustering.runtime.json_ld import get_types

_decode_json_prefix = json.JSONDecoder(strict=False).raw_decode
_match_single_quoted = re.compile(r"'([^'\\\n]*)'").match


def select_source(source: Mapping[str, Any], document: Document, row: Any = None) -> Iterable[Any]:
    """Return the elements, strings or JSON values that `source` selects in `document` or `row`."""
    kind = source.get("kind", "html")
    if kind == "html":
        if row is None:
            return document.select(source["xpath"])
        matches = compile_xpath(source["xpath"])(row)
        return matches if isinstance(matches, list) else [matches]
    if kind in ("url", "constant"):
        return [document.url if kind == "url" else source.get("value", "")]
    if kind == "jmespath":
        return select_key_path([document.select_json(source["xpath"], source["key_path"])], "")
    if kind == "json_ld":
        nodes = find_main_nodes(document, source.get("schema_types", ()))
        matches = (select_key_path([node], source.get("key_path", "")) for node in nodes)
        # The rows of several nodes would repeat each other.
        return next(filter(None, matches), []) if "columns" in source else [*chain(*matches)]
    if kind == "script":
        roots = _decode_literals(document.select(source["xpath"]), source.get("json_prefix", ""))
    else:
        roots = [row]
    return select_key_path(roots, source.get("key_path", ""))


def select_key_path(roots: Iterable[Any], key_path: str) -> list[Any]:
    """Return the values at the dotted `key_path` in each of `roots`, with arrays flattened.

    The key `*` selects every value of an object.

    >>> select_key_path([{"offers": [{"price": 5}, {}, {"price": 7}]}], "offers.price")
    [5, 7]
    """
    values = list(_flatten_arrays(roots))
    for key in filter(None, key_path.split(".")):
        objects = (value for value in values if isinstance(value, dict))
        values = list(_flatten_arrays([*o.values()] if key == "*" else o.get(key) for o in objects))
    return values


def _flatten_arrays(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list):
            yield from value
        elif value is not None:
            yield value


def find_main_nodes(document: Document, schema_types: Iterable[str]) -> list[Any]:
    """Return the JSON-LD nodes of `schema_types` that describe the page's main entity.

    Plug-ins often describe one entity in several nodes, and recommendations add other entities.
    """
    selected_types = set(schema_types)
    nodes = [
        node
        for node in (*document.json_ld, *select_key_path(document.json_ld, "mainEntity"))
        if isinstance(node, dict) and selected_types.intersection(get_types(node))
    ]
    if len(nodes) <= 1:
        return nodes
    title = (document.root.findtext("head/title") or "").casefold()
    names = [str(node.get("name") or node.get("headline") or "").casefold() for node in nodes]
    main_name = max(names, key=lambda name: (len(name) * (name in title), bool(name)))
    return [node for node, name in zip(nodes, names, strict=True) if name in (main_name, "")]


def _decode_literals(scripts: Iterable[Any], json_prefix: str) -> list[Any]:
    """Return the first JSON value or single-quoted string that follows `json_prefix`, in a list."""
    for script in scripts:
        text = script if isinstance(script, str) else script.text or ""
        for prefix in re.finditer(json_prefix, text):
            if quoted := _match_single_quoted(text, prefix.end()):
                return [quoted[1]]
            try:
                return [_decode_json_prefix(text, prefix.end())[0]]
            except (ValueError, RecursionError):
                # A decoding error counts the lines before it, so retries would be quadratic.
                break
    return []
