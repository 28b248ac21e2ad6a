"""Parse embedded JSON as sites really write it, and normalize JSON-LD."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

JsonObject = dict[str, Any]

JSON_LD_XPATH = '//script[@type="application/ld+json"]'
_JSON_START = re.compile(
    r"^(?:\s+|/\*.*?\*/|//\s*<!\[CDATA\[|//[^\n]*|<!\[CDATA\[|<!--|\ufeff)*+", re.S
)
# A string, which is kept, or a comment or a trailing comma, which is removed.
_JSON_DEFECT = re.compile(
    r'("(?:[^"\\]++|\\.)*+"?)|/\*.*?(?:\*/|$)|//[^\n]*|,(?=\s*+[]}])', re.DOTALL
)
_JSON_ESCAPE = re.compile(r'(\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))|\\')
_ENTITY = re.compile(r"&(?:#\d+|#[xX][0-9a-fA-F]+|\w+);")
_VOCABULARY_PREFIX = re.compile(r"^(?:https?://(?:www\.)?schema\.org/|schema:)")
_REFERENCE_KEYS = frozenset(("@id", "@type"))


def _repair_json(text: str) -> str:
    if re.match(r"[\s\[{]*&", text):  # the quotes are entities
        text = html.unescape(text)
    return _JSON_ESCAPE.sub(r"\1", _JSON_DEFECT.sub(r"\1", text))


def parse_json(text: str, object_hook: Callable[[JsonObject], Any] | None = None) -> Any:
    """Return the JSON value at the start of `text`, or None if there is none.

    Comments, CDATA markers, trailing commas, invalid escapes and quotes as entities are tolerated.

    >>> parse_json('/*<![CDATA[*/ {"sku": "A1",} /*]]>*/')
    {'sku': 'A1'}
    """
    decode = json.JSONDecoder(strict=False, object_hook=object_hook).raw_decode
    text = _JSON_START.sub("", text, count=1)
    for repair in (str, _repair_json):
        try:
            return decode(repair(text))[0]
        except (ValueError, RecursionError):
            continue
    return None


def _normalize_node(node: JsonObject) -> None:
    for key, value in node.items():
        if isinstance(value, str) and "&" in value:
            node[key] = _ENTITY.sub(lambda entity: html.unescape(entity[0]), value)
    declared_type = node.get("@type")
    if isinstance(declared_type, str):
        node["@type"] = _VOCABULARY_PREFIX.sub("", declared_type)
    elif isinstance(declared_type, list):
        node["@type"] = [_VOCABULARY_PREFIX.sub("", str(name)) for name in declared_type]
    if "lowPrice" in node:
        node.setdefault("price", node["lowPrice"])


def _is_flat(value: Any) -> bool:
    """Return whether `value` is a scalar, or holds only scalars and is not a reference."""
    if isinstance(value, dict):
        return not value.keys() <= _REFERENCE_KEYS and _is_flat(list(value.values()))
    return not isinstance(value, list) or not any(isinstance(v, dict | list) for v in value)


def _resolve_references(nodes: list[JsonObject]) -> None:
    """Copy each identified node's flat properties into its references, which makes no cycle."""
    targets: dict[str, JsonObject] = {}
    references = []
    for node in nodes:
        if node.keys() <= _REFERENCE_KEYS:
            references.append(node)
        else:
            properties = {key: value for key, value in node.items() if _is_flat(value)}
            targets.setdefault(node["@id"], {}).update(properties)
    for reference in references:
        reference.update(targets.get(reference["@id"], ()))


def parse_json_ld(script_texts: Iterable[str]) -> list[Any]:
    """Return the normalized JSON value of each of a page's JSON-LD scripts, in its own shape.

    Types lose the schema.org prefix, strings are unescaped, `@id` references are resolved across
    scripts, an aggregate offer gets a `price`, and an array also lists the nodes of its graphs.
    """
    identified_nodes: list[JsonObject] = []

    def visit_node(node: JsonObject) -> JsonObject:
        _normalize_node(node)
        if isinstance(node.get("@id"), str):
            identified_nodes.append(node)
        return node

    documents = [parse_json(text, visit_node) for text in script_texts]
    _resolve_references(identified_nodes)
    return [list(iter_json_ld_nodes(d)) if isinstance(d, list) else d for d in documents]


def iter_json_ld_nodes(document: Any) -> Iterator[JsonObject]:
    """Yield the top-level nodes of `document`, from its arrays and graphs at any depth."""
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, dict):
            pending.append(value.get("@graph"))
            if "@type" in value or "@graph" not in value:
                yield value


def get_types(node: JsonObject) -> list[str]:
    """Return the `@type` names of `node`."""
    declared_type = node.get("@type")
    names = declared_type if isinstance(declared_type, list) else [declared_type]
    return [name for name in names if isinstance(name, str)]
