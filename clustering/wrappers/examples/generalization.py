"""Generalize a value or an element of one page to a field of all sampled pages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from clustering.dom.parser import Element
from clustering.runtime.document import Document, compile_xpath
from clustering.runtime.extractor import build_field_reader, select_matches
from clustering.runtime.text import get_visible_text, normalize_whitespace
from clustering.values.detection import detect_type
from clustering.wrappers.alignment.aligner import align_trees
from clustering.wrappers.model import Field, to_spec
from clustering.wrappers.proposals.attributes import list_data_attributes
from clustering.wrappers.proposals.builder import propose_fields
from clustering.wrappers.proposals.embedded_json import propose_json_fields
from clustering.wrappers.proposals.types import FieldProposal
from clustering.wrappers.ranking.context import build_ranking_context
from clustering.wrappers.ranking.fields import rank_fields
from clustering.wrappers.sample.counting import LARGE_MAJORITY
from clustering.wrappers.sample.labels import find_affixes
from clustering.wrappers.sample.nodes import TEXT, Node
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.selectors.fields import build_field
from clustering.wrappers.selectors.search import SelectorFinder

_MAX_OCCURRENCES = 8
_MAX_VALUE_CHARS = 200
_MAX_SURROUNDING_CHARS = 60  # around a value that is a substring of a text


def iter_page_values(page: Document) -> Iterator[str]:
    """Yield the texts, attribute values and JSON values of `page` that an example may mean."""
    sample = Sample([page])
    for node in sample.pages[0][1:]:
        yield from (value for _, value in _iter_node_values(node, page, _MAX_VALUE_CHARS))
    yield from (value for p in propose_json_fields(sample).fields for value in p.first_values)


def _iter_node_values(node: Node, page: Document, max_chars: int) -> Iterator[tuple[str, str]]:
    """Yield each attribute name of `node`, or "" for its text, with the value."""
    if node.tag == TEXT:
        if node.parent and len(node.parent.children) > 1:
            yield "", node.text
        return
    has_own_text = len(node.children) > 1 or node.has_child(TEXT)
    if has_own_text and 0 < node.char_count <= max_chars + _MAX_SURROUNDING_CHARS:
        yield "", get_visible_text(node.element)
    for name, value in node.element.items():
        if (
            name not in ("class", "style", "id")
            and name.replace("-", "").isalnum()
            and value.strip()
        ):
            yield name, normalize_whitespace(value)
            if name.endswith(("href", "src")) and (url := page.resolve_url(value.strip())):
                yield name, url


def match_page_case(value: str, page: Document) -> str:
    """Return `value` in the letter case of `page`, whose CSS may display it in capitals."""
    matches = [text for text in iter_page_values(page) if text.casefold() == value.casefold()]
    return matches[0] if matches and value not in matches else value


def extract_field_values(field: Field, page: Document, rows: str | None = None) -> list[str]:
    """Return the non-empty value of `field` on `page`, or in each match of the XPath `rows`."""
    spec = to_spec(field)
    read = build_field_reader(spec)
    if rows:
        results = [compile_xpath(field.xpath)(row) for row in page.select(rows)]
    else:
        results = [select_matches(spec, page)]
    values = (read(result if isinstance(result, list) else [result], page) for result in results)
    return [", ".join(value) if isinstance(value, list) else value for value in values if value]


def _is_delimited(value: str, text: str) -> bool:
    """Return whether `value` is whole words of `text`, and not a small part of it."""
    before, _, after = text.partition(value)
    splits_start = bool(before) and (before[-1] + value[0]).isalnum()
    splits_end = bool(after) and (value[-1] + after[0]).isalnum()
    return not (splits_start or splits_end) and len(before + after) <= _MAX_SURROUNDING_CHARS


def _follow_path(ancestor: Node, node: Node, starts: list[Node]) -> list[Node]:
    """Return the nodes that the path from `ancestor` to `node` reaches from each of `starts`."""
    path = []
    while node is not ancestor and node.parent:
        path.append((node.tag, node.position))
        node = node.parent
    nodes = starts
    for step in reversed(path):
        nodes = [c for parent in nodes for c in parent.children if (c.tag, c.position) == step]
    return nodes


class ExampleSearch:
    """Generalizes examples to fields of `documents`, or to columns of the XPath `rows`."""

    def __init__(self, documents: Sequence[Document], rows: str | None = None) -> None:
        self.documents, self._rows = documents, rows
        self._sample = sample = Sample(documents)
        self._root = align_trees(sample)
        self._slots_by_node = self._root.index_nodes()
        elements = [row for page in documents for row in page.select(rows)] if rows else []
        self._row_nodes = list(filter(None, map(sample.nodes_by_element.get, elements)))
        self._finder = SelectorFinder(sample, self._row_nodes if rows else None)

    @cached_property
    def _proposals(self) -> list[FieldProposal]:
        """The page-level proposals: the ranked ones first, and then all others."""
        if self._rows:
            return []
        context = build_ranking_context(
            self._sample, self._root, propose_fields(self._sample, self._root).fields
        )
        ranked = [item.proposal for item in rank_fields(context)]
        return [*ranked, *context.proposals]

    def find_by_value(self, value: str, page: Document) -> list[Field]:
        """Return every field that has `value` on `page`, one of the documents, best first."""
        nodes = self._sample.pages[self.documents.index(page)]
        proposals = [p for p in self._proposals if value in p.values.get(nodes[0], ())]
        fields = [build_field(proposal, self._finder) for proposal in proposals[:_MAX_OCCURRENCES]]
        occurrences = [
            (text, attribute, node)
            for node in nodes[1:]
            for attribute, text in _iter_node_values(node, page, len(value))
            if text == value or (value in text and not attribute and _is_delimited(value, text))
            if self._finder.find_scope(node)
        ]
        occurrences.sort(key=lambda item: (len(item[0]), bool(item[1]), item[2].size))
        # A block around the value exists on more pages, but has another meaning there.
        exact = [item for item in occurrences if item[0] == value]
        for text, attribute, node in (exact or occurrences)[:_MAX_OCCURRENCES]:
            if field := self._generalize_node(node, attribute):
                fields.append(self._narrow_field(field, text, value))
        return list(dict.fromkeys(filter(None, fields)))

    def find_by_element(self, element: Element) -> Field | None:
        """Return the field that is read from `element` of one of the documents."""
        node = self._sample.nodes_by_element.get(element)
        if node is None:
            return None
        sources = list_data_attributes([node]) if node.tag == "img" else []
        return self._generalize_node(node, sources[0] if sources else "")

    def list_fields(self) -> list[Field]:
        """Return every page-level proposal that has a selector, unnamed and unfiltered."""
        fields = (build_field(proposal, self._finder) for proposal in self._proposals)
        return list(dict.fromkeys(filter(None, fields)))

    def _generalize_node(self, node: Node, attribute: str) -> Field | None:
        """Return the field of `node`: from its slot or, for a column, from its path in the row."""
        field = self._build_field(node, self._find_counterparts(node), attribute)
        if field or not self._rows or not (row := self._finder.find_scope(node)):
            return field
        return self._build_field(node, _follow_path(row, node, self._row_nodes), attribute)

    def _build_field(self, node: Node, counterparts: list[Node], attribute: str) -> Field | None:
        nodes = [other for other in counterparts if self._finder.find_scope(other)]
        texts = {
            other: text
            for other in nodes
            if (
                text := other.get(attribute)
                if attribute
                else other.text or get_visible_text(other.element)
            )
        }
        if not texts:
            return None
        many = len(set(map(self._finder.find_scope, nodes))) < len(nodes)
        proposal = FieldProposal(
            {n: (text,) for n, text in texts.items()}, nodes, attribute, many=many
        )
        slot = self._slots_by_node.get(node)
        if attribute.endswith(("href", "src", "srcset")):
            proposal = replace(proposal, type="image" if node.tag == "img" else "url")
        elif slot and slot.is_rich_text and not attribute:
            proposal = replace(proposal, type="rich_text", many=False)
        else:
            prefix, suffix = find_affixes(texts, attribute)
            field_type = detect_type(proposal.first_values, not attribute)
            proposal = replace(proposal, type=field_type, prefix=prefix, suffix=suffix)
        return build_field(proposal, self._finder)

    def _find_counterparts(self, node: Node) -> list[Node]:
        """Return the nodes of the slot of `node`, or those at its path below the nearest slot."""
        ancestor = node
        while ancestor not in self._slots_by_node and ancestor.parent:
            ancestor = ancestor.parent
        return _follow_path(ancestor, node, self._slots_by_node[ancestor].nodes)

    def _extract_first_values(self, field: Field) -> list[str]:
        field = replace(field, many=False)
        return [v for page in self.documents for v in extract_field_values(field, page, self._rows)]

    def _narrow_field(self, field: Field, text: str, value: str) -> Field:
        """Return `field` limited to the part of its `text` that is `value`."""
        prefix, _, suffix = (part.strip() for part in text.partition(value))
        field = replace(field, prefix="", suffix="")
        if not (prefix or suffix):
            return field
        texts = self._extract_first_values(field)
        match_count = sum(other.startswith(prefix) and other.endswith(suffix) for other in texts)
        if match_count >= LARGE_MAJORITY * len(texts):
            field = replace(field, prefix=prefix, suffix=suffix)
        else:  # the rest of the text varies too, so only the adjacent words delimit the value
            start = f"(?:^| ){re.escape(prefix.split()[-1])} ?" if prefix else "^"
            end = f" ?{re.escape(suffix.split()[0])}" if suffix else "$"
            field = replace(field, pattern=f"{start}(.+?){end}")
        values = self._extract_first_values(field)
        return replace(field, type=detect_type(values)) if values else field
