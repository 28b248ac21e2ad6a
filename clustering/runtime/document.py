"""A parsed page, with indexed XPath queries and its embedded JSON."""

import re
from copy import deepcopy
from functools import cache, cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import jmespath
from lxml import etree

from clustering.runtime.json_ld import (
    JSON_LD_XPATH,
    JsonObject,
    iter_json_ld_nodes,
    parse_json,
    parse_json_ld,
)
from clustering.runtime.tables import expand_table_spans, find_spanned_tables
from clustering.runtime.urls import get_base_url, resolve_url

# A first step that an index can evaluate, and the rest of the path.
_INDEXED_XPATH = re.compile(
    r"""//(?P<tag>[a-z][\w-]*)(?:\[(?:
        @(?P<attribute>[\w-]+)="(?P<equal>[^"]*)"
      | contains\(@class,\ "(?P<substring>[^"]+)"\)
      | contains\(concat\("\ ",\ normalize-space\(@class\),\ "\ "\),\ "\ (?P<token>[^"\s]+)\ "\)
      | normalize-space\(\)="(?P<text>[^"]{0,60})"
    )\])?(?P<rest>[/\[].*)?""",
    re.VERBOSE,
)
_MAX_INDEXED_TEXT_LENGTH = 60  # as in `_INDEXED_XPATH`
# libxml2 takes quadratic time to receive a node list, so a longer one is found by a scan.
_MAX_ANCHOR_COUNT = 200
_ASSIGNMENT_XPATH = re.compile(r'//script\[contains\(\., "([^"]+=)"\)\]').fullmatch
_split_xpath_words = re.compile(r"[^ \t\r\n]+").findall
_XPATH_NAMESPACES = {"re": "http://exslt.org/regular-expressions"}
_LANGUAGE_XPATH = (
    '/html/@lang | /html/@*[name()="xml:lang"] | /html/head/meta[@property="og:locale" or '
    'translate(@http-equiv, "CL", "cl")="content-language"]/@content'
)
_DECLARED_LANGUAGE = re.compile(r"\s*([A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*)\b").match

compile_json_path = cache(jmespath.compile)


@lru_cache(maxsize=8192)
def compile_xpath(xpath: str) -> Any:
    """Return a function that evaluates `xpath` on an element, as parsel does."""
    if "has-class(" in xpath:
        import parsel  # noqa: F401 (it registers that function with lxml)
    return etree.XPath(
        xpath, smart_strings=False, regexp="re:" in xpath, namespaces=_XPATH_NAMESPACES
    )


class _IndexQuery(NamedTuple):
    tag: str
    key: str  # an attribute name, "text()", or "" for every element with the tag
    operator: str  # a group name of `_INDEXED_XPATH`
    operand: str


@lru_cache(maxsize=8192)
def _plan_query(xpath: str) -> tuple[_IndexQuery, Any] | None:
    """Split `xpath` into an index query and the compiled rest, or return None."""
    match = _INDEXED_XPATH.fullmatch(xpath)
    if not match or not _is_position_independent(match["rest"] or ""):
        return None
    operators = ("equal", "substring", "token", "text")
    operator = next((name for name in operators if match[name] is not None), "")
    key = {"": "", "text": "text()"}.get(operator, match["attribute"] or "class")
    rest = compile_xpath("$anchors" + match["rest"]) if match["rest"] else None
    return _IndexQuery(match["tag"], key, operator, match[operator] if operator else ""), rest


def _is_position_independent(rest: str) -> bool:
    """Return whether `rest` has no positional predicate, which would count among all anchors."""
    outline = re.sub(r"""'[^']*'|"[^"]*\"""", "", rest)
    while (reduced := re.sub(r"\[([^][]*)\]", _classify_predicate, outline)) != outline:
        outline = reduced
    return bool(re.fullmatch(r"\?*(/[\w/@:*().?#-]*)?", outline))


def _classify_predicate(predicate: re.Match[str]) -> str:
    """Return "?" for a `predicate` that only filters, and "#" for one that may be positional."""
    is_filter = re.match(
        r"normalize-space\(\)=|starts-with\(|contains\(|not\(|\.//|[a-z]+[/?]", predicate[1]
    )
    return "?" if is_filter and not re.search(r"position\(|last\(", predicate[1]) else "#"


def _get_index_text(element: Any) -> str | None:
    """Return XPath's normalize-space() of `element`, or None if it is too long to index."""
    text = element.text or ""
    if len(element):
        text = ""
        for part in element.itertext():
            text += part
            is_long = len(text) > _MAX_INDEXED_TEXT_LENGTH
            if is_long and len("".join(_split_xpath_words(text))) > _MAX_INDEXED_TEXT_LENGTH:
                return None
    return text if text.isalpha() else " ".join(_split_xpath_words(text))


def parse_script_json(script: Any, xpath: str) -> Any:
    """Return the JSON in `script`: all of it, or what follows the assignment named in `xpath`."""
    text = script if isinstance(script, str) else script.text or ""
    assignment = _ASSIGNMENT_XPATH(xpath)
    if not assignment:
        return parse_json(text)
    data = parse_json(text.partition(assignment[1])[2].lstrip().removeprefix("JSON.parse("))
    return parse_json(data) if isinstance(data, str) else data


class Document:
    """A parsed page. It evaluates XPath as lxml does, but scans the tree once for each tag."""

    def __init__(self, root: Any, url: str = "") -> None:
        self.root = root
        self.url = url
        self._roots = [root, *root.itersiblings(etree.Element)]  # markup after </html>
        self._indexes: dict[tuple[str, str], dict[str, list[Any]]] = {}
        self._query_results: dict[_IndexQuery, list[Any]] = {}
        self._script_values: dict[str, list[Any]] = {}

    def select(self, xpath: str) -> list[Any]:
        """Return the results of `xpath`. The list may be shared: do not modify it."""
        if xpath.endswith(")[2]") and xpath.startswith("(") and _plan_query(xpath[1:-4]):
            return self.select(xpath[1:-4])[1:2]
        if plan := _plan_query(xpath):
            query, rest = plan
            anchors = self._query_results.get(query)
            if anchors is None:
                anchors = self._query_results[query] = self._query_index(query)
            if not rest or not anchors:
                return anchors
            if len(anchors) <= _MAX_ANCHOR_COUNT:
                matches: list[Any] = rest(self.root, anchors=anchors)
                return matches
        result = compile_xpath(xpath)(self.root)
        if isinstance(result, float) and result.is_integer():  # from count()
            return [int(result)]
        return result if isinstance(result, list) else [result]

    def _query_index(self, query: _IndexQuery) -> list[Any]:
        tag, key, operator, operand = query
        if not operator:
            return list(chain.from_iterable([root.iter(tag) for root in self._roots]))
        index = self._indexes.get((tag, key))
        if index is None:
            index = self._indexes[tag, key] = {}
            for element in self.select(f"//{tag}"):
                value = _get_index_text(element) if operator == "text" else element.get(key)
                if value is not None:
                    index.setdefault(value, []).append(element)
        if operator in ("equal", "text"):
            return index.get(operand, [])
        values = {
            value
            for value in index
            if operand in value
            and (operator == "substring" or operand in _split_xpath_words(value))
        }
        if len(values) > 1:  # scan again, for the document order
            return [element for element in self.select(f"//{tag}") if element.get(key) in values]
        return index[values.pop()] if values else []

    def parse_scripts(self, xpath: str) -> list[Any]:
        """Return the JSON value of each script that `xpath` selects. JSON-LD is normalized."""
        if xpath not in self._script_values:
            scripts = self.select(xpath)
            self._script_values[xpath] = (
                parse_json_ld(script.text or "" for script in scripts)
                if xpath == JSON_LD_XPATH
                else [parse_script_json(script, xpath) for script in scripts]
            )
        return self._script_values[xpath]

    def select_json(self, xpath: str, json_path: str) -> Any:
        """Return the first value at `json_path` in the scripts that `xpath` selects, or None."""
        for data in self.parse_scripts(xpath):
            if (value := compile_json_path(json_path).search(data)) not in (None, "", []):
                return value
        return None

    @cached_property
    def json_ld(self) -> list[JsonObject]:
        """The top-level nodes of all JSON-LD scripts."""
        return list(iter_json_ld_nodes(self.parse_scripts(JSON_LD_XPATH)))

    @cached_property
    def language(self) -> str:
        """The declared language tag, such as "pt-BR", or ""."""
        matches = map(_DECLARED_LANGUAGE, compile_xpath(_LANGUAGE_XPATH)(self.root))
        return next((match[1].replace("_", "-") for match in matches if match), "")

    @cached_property
    def class_names(self) -> set[str]:
        """The distinct values of the `class` attribute."""
        return set(compile_xpath("descendant::*/@class")(self.root))

    @cached_property
    def class_tokens(self) -> set[str]:
        """The distinct words of the `class` attributes."""
        return set(" ".join(self.class_names).split())

    @cached_property
    def expanded_copy(self) -> "Document | None":
        """A copy in which no table cell spans rows or columns, or None if none does here."""
        if not find_spanned_tables(self.root):
            return None
        page = Document(deepcopy(self.root), self.url)
        page.expand_tables()
        return page

    def expand_tables(self) -> None:
        """Copy, in place, each spanning cell of a data table to every position that it covers."""
        for table in find_spanned_tables(self.root):
            expand_table_spans(table)
            self._indexes, self._query_results = {}, {}

    @cached_property
    def base_url(self) -> str:
        """The URL that the page's links are relative to."""
        return get_base_url(self.root, self.url)

    def resolve_url(self, reference: str) -> str | None:
        """Return the absolute URL of `reference`, or None if it leads to no resource."""
        return resolve_url(self.base_url, reference)
