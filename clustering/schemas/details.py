"""Find a detail page's attributes by their schema.org properties, labels and class names.

A collector returns one page's candidates, the most reliable first. The cluster then votes on them.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from msgspec import structs

from clustering.runtime.items import get_match_text, parse_match
from clustering.schemas.candidates import build_json_ld_source, collect_labeled_values
from clustering.schemas.definitions import (
    DerivedAttribute,
    ItemSample,
    ScoredCandidate,
    ValueCandidate,
)
from clustering.schemas.page import IndexedPage, Node, TextRun, cache_on_page
from clustering.schemas.scoring import infer_value_format
from clustering.schemas.selectors import generalize_nodes, get_tag_test
from clustering.schemas.titles import DOCUMENT_TITLE
from clustering.schemas.voting import vote_sources
from clustering.wrappers.item_mapping import Attribute, Source, ValueType
from clustering.wrappers.model import to_spec

Collector = Callable[[IndexedPage], Iterable[ValueCandidate]]

_MAX_VALUE_LENGTH = 160
_MAX_CANDIDATE_COUNT = 6
_HEADER_RUN_COUNT = 8
_MAX_HEADER_RUN_LENGTH = 100
# The log odds of a page's first candidate, and what each later one loses.
_FIRST_SCORE, _RANK_PENALTY = 6.0, 2.5
_UNRELATED_NAME = re.compile(
    r" (?:related|similar|recommended|comments?|reviews?|search|filters?|calculator|newsletter"
    r"|agent|agency|share|floor ?plans?) "
).search
_FORM_TAGS = frozenset({"button", "option"})


def is_own_content(page: IndexedPage, node: Node) -> bool:
    """Return whether `node` may describe the page's item. A sidebar of facts does."""
    outer_nodes = [a for a in node.iter_ancestors() if not a.contains(page.title)]
    return not page.is_in_record(node) and not any(
        a.tag in ("nav", "footer", *_FORM_TAGS)
        or _UNRELATED_NAME(a.names)
        or re.search(r" (?:footer|menu|navbar|breadcrumbs?) ", a.names)
        for a in outer_nodes
    )


@cache_on_page
def list_header_runs(page: IndexedPage) -> list[TextRun]:
    """Return the short text runs that directly follow the title."""
    runs = (r for r in page.runs if r.start >= page.title.end and is_own_content(page, r.parent))
    header_runs = islice(runs, _HEADER_RUN_COUNT)
    return [run for run in header_runs if len(run.text) <= _MAX_HEADER_RUN_LENGTH]


def build_candidate(node: Node, pattern: str = "") -> ValueCandidate:
    """Return the candidate for the text of `node`, or for the first group of `pattern` in it."""
    source = Source(pattern=pattern)
    return ValueCandidate("text", node.element, source, node=node, is_relative=True)


def build_run_candidate(run: TextRun, pattern: str = "") -> ValueCandidate:
    """Like `build_candidate`, but leave out the other text of the run's element."""
    if run.parent.text_length == len(run.text) + 1:
        return build_candidate(run.parent, pattern)
    source = Source(xpath="/text()", pattern=pattern)
    return ValueCandidate("text", run.text, source, node=run.parent, is_relative=True)


def match_label(labels: str, value_pattern: str = ".+") -> Collector:
    """Return a collector of the values after a label that the expression `labels` matches."""
    label_pattern = re.compile(rf"(?:{labels})(?=\s*[:：]|\s*$)", re.IGNORECASE)

    def collect_values(page: IndexedPage) -> list[ValueCandidate]:
        candidates = [
            _require_colon(candidate, value_pattern)
            for candidate in collect_labeled_values(page, label_pattern, value_pattern)
            if candidate.node
            and is_own_content(page, candidate.node)
            and len(get_match_text(candidate.match)) <= _MAX_VALUE_LENGTH
        ]
        # Without a colon, the label may instead belong to the value before it.
        return sorted(candidates, key=lambda c: not (c.is_relative or c.key.endswith((":", "："))))

    return collect_values


def _require_colon(candidate: ValueCandidate, value_pattern: str) -> ValueCandidate:
    """Return `candidate` such that an inline label no longer matches the start of a sentence."""
    if not candidate.is_relative:
        return candidate
    pattern = rf"^{re.escape(candidate.key)}\s*[:：]\s*({value_pattern})"
    return replace(candidate, source=structs.replace(candidate.source, pattern=pattern))


def match_name(names: str, pattern: str = "") -> Collector:
    """Return a collector of the short elements with a class or id word that `names` matches."""
    name_pattern = re.compile(f" (?:{names}) ")

    def collect_values(page: IndexedPage) -> Iterator[ValueCandidate]:
        nodes = [
            node
            for node in page.find_nodes(name_pattern)
            if 0 < node.text_length <= _MAX_VALUE_LENGTH and not node.contains(page.title)
        ]
        nodes.sort(key=lambda node: abs(node.start - page.title.end))
        nodes = [node for node in nodes[: 2 * _MAX_CANDIDATE_COUNT] if is_own_content(page, node)]
        for node in nodes:
            is_innermost = not any(node is not other and node.contains(other) for other in nodes)
            if is_innermost and not re.search(r"[:：](?: |$)| label ", page.get_text(node)):
                yield build_candidate(node, pattern)

    return collect_values


def match_header(pattern: str) -> Collector:
    """Return a collector of the texts just after the title. `pattern` has a group for the value."""
    search = re.compile(pattern).search
    return lambda page: (
        build_run_candidate(run, pattern) for run in list_header_runs(page) if search(run.text)
    )


def match_unit(units: str, number_pattern: str = r"\d{1,3}", keeps_unit: bool = False) -> Collector:
    """Return a collector of the numbers that precede a word of `units`, as in "3 bedrooms"."""
    find_unit = re.compile(rf"(?<![^\W\d])(?:{units})(?![^\W\d])", re.IGNORECASE).search

    def collect_values(page: IndexedPage) -> Iterator[ValueCandidate]:
        for run in page.runs:
            unit = find_unit(run.text) if len(run.text) <= _MAX_HEADER_RUN_LENGTH else None
            if not unit or not is_own_content(page, run.parent):
                continue
            word = rf"\s?(?i:{re.escape(unit[0].removesuffix('s'))}s?)"
            value = f"({number_pattern}{word})" if keeps_unit else f"({number_pattern}){word}"
            pattern = rf"(?<![\d.,/-]){value}"
            for node in run.parent.iter_ancestors(3):
                # In "Beds 3 Baths 2" the number belongs to the word before it.
                is_pair = len(page.get_runs(node)) <= len(("number", "unit"))
                text = page.get_text(node)
                if is_pair and re.search(pattern, text) and re.match(r"\W*\d", text):
                    yield build_candidate(node, pattern)
                    break

    return collect_values


def propose_voted_sources(
    sample: ItemSample, value_type: ValueType, collectors: Sequence[Collector]
) -> tuple[Source, ...]:
    """Return the sources that best reproduce the first candidate of each page of `sample`."""
    collected = [[c for collect in collectors for c in collect(page)] for page in sample.pages]
    texts = (get_match_text(c.match, c.source.pattern) for page in collected for c in page)
    attribute = Attribute(
        "", value_type, (), format=infer_value_format(value_type, texts, sample.pages[0])
    )
    spec, scored = to_spec(attribute), []
    for page, candidates in zip(sample.pages, collected, strict=True):
        values = (
            (c, parse_match(c.match, spec, to_spec(c.source), page.document)) for c in candidates
        )
        pairs = islice(((c, value) for c, value in values if value), _MAX_CANDIDATE_COUNT)
        scored.append(
            [
                ScoredCandidate(candidate, value, _FIRST_SCORE - _RANK_PENALTY * rank)
                for rank, (candidate, value) in enumerate(pairs)
            ]
        )
    return vote_sources(attribute, sample.pages, scored)


@cache_on_page
def _index_properties(page: IndexedPage) -> dict[str, list[Node]]:
    nodes: dict[str, list[Node]] = {}
    for node in page.nodes:
        if node.names and (name := node.element.get("itemprop")):
            nodes.setdefault(name, []).append(node)
    return nodes


def _iter_microdata_sources(page: IndexedPage, key_path: str) -> Iterator[Source]:
    *outer_keys, key = key_path.split(".")
    for node in _index_properties(page).get(key, ()):
        outer_names = {a.element.get("itemprop") for a in node.iter_ancestors()} - {key, None}
        if outer_names - {"mainEntity"} == set(outer_keys) and is_own_content(page, node):
            scope = "".join(f'[ancestor::*[@itemprop="{name}"]]' for name in outer_keys[:1])
            xpath = f'//{get_tag_test(node)}[@itemprop="{key}"]{scope}'
            name = next(filter(node.element.get, ("content", "datetime")), None)
            yield Source(
                xpath=xpath + (f"/@{name}" if name else ""), is_machine_readable=bool(name)
            )


def propose_declared_sources(
    sample: ItemSample, schema_types: tuple[str, ...], key_paths: Sequence[str]
) -> Iterator[Source]:
    """Yield the JSON-LD sources, and then the microdata sources, of `key_paths`."""
    yield from (build_json_ld_source(schema_types, key_path) for key_path in key_paths)
    for key_path in key_paths:
        for page in sample.pages:
            yield from _iter_microdata_sources(page, key_path)


def define_detail(
    schema_types: tuple[str, ...],
    name: str,
    value_type: ValueType,
    key_paths: Sequence[str],
    *collectors: Collector,
    is_core: bool = False,
) -> DerivedAttribute:
    """Return an attribute that is declared at `key_paths`, or else found by `collectors`."""

    def propose_sources(sample: ItemSample) -> Iterator[Source]:
        yield from propose_declared_sources(sample, schema_types, key_paths)
        yield from propose_voted_sources(sample, value_type, collectors)

    return DerivedAttribute(name, value_type, propose_sources, is_core)


def list_displayed_sources(sample: ItemSample, name: str) -> list[Source]:
    """Return the sources of the mapped attribute `name` that read displayed text."""
    sources = sample.attributes[name].sources if name in sample.attributes else ()
    return [source for source in sources if not source.is_machine_readable]


def define_sibling(
    schema_types: tuple[str, ...],
    name: str,
    value_type: ValueType,
    key_paths: Sequence[str],
    sibling_name: str,
) -> DerivedAttribute:
    """Return an attribute that is declared, or else in the text of the attribute `sibling_name`."""
    return DerivedAttribute(
        name,
        value_type,
        lambda sample: [
            *propose_declared_sources(sample, schema_types, key_paths),
            *list_displayed_sources(sample, sibling_name),
        ],
    )


def define_name(schema_types: tuple[str, ...], name: str, key: str = "name") -> DerivedAttribute:
    """Return the attribute `name` for the item's title, which is declared at `key`."""

    def propose_sources(sample: ItemSample) -> Iterator[Source]:
        yield build_json_ld_source(schema_types, key)
        yield from (Source(xpath=x) for x in generalize_nodes(sample.pages, _fix_titles(sample)))
        yield DOCUMENT_TITLE

    return DerivedAttribute(name, "text", propose_sources, is_core=True)


def _fix_titles(sample: ItemSample) -> list[Node | None]:
    """Set and return each page's title, skipping a text that all pages have: the site's name."""
    page_count = len({page.text for page in sample.pages})
    counts = Counter(text for page in sample.pages for text in {run.text for run in page.runs})
    titles = []
    for page in sample.pages:
        nodes = (n for n in page.title_nodes if counts[page.get_text(n)] < max(page_count, 3))
        titles.append(title := next(nodes, None))
        page.title = title or page.title
    return titles
