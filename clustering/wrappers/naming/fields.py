"""Give each field or column a unique name from its candidates."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from clustering.dom.tags import HEADING_TAGS
from clustering.wrappers.model import choose_unique_name, slugify_label
from clustering.wrappers.naming.candidates import iter_name_candidates
from clustering.wrappers.proposals.name_hints import find_style_classes, iter_context_words
from clustering.wrappers.proposals.types import FieldProposal, ScoredProposal
from clustering.wrappers.sample.counting import find_majority_value, take_sample
from clustering.wrappers.sample.nodes import Node

_COUNT = re.compile(r"\D{0,16}\d")
_GENERIC_NAME = re.compile(r"(text|number|heading|link)(_\d+)?(_url)?")
_MAX_WORDS_PER_AUTHOR, _MIN_AUTHORS_PER_RANK = 2.4, 4


def name_fields(
    items: Sequence[ScoredProposal], rows: Iterable[Node] = (), group_names: Collection[str] = ()
) -> list[str]:
    """Return a name for each of `items`, which are columns if there are `rows`.

    The names differ from each other and from `group_names`. A better score chooses first.
    """
    row_set = set(rows)
    proposals = [item.proposal for item in items]
    if not row_set and not any(proposal.is_title for proposal in proposals):
        proposals = [
            replace(p, is_title=bool(p.nodes) and p.nodes[0].tag == "title") for p in proposals
        ]
    namer = _Namer(proposals, row_set, group_names)
    scores = {proposal: item.score for proposal, item in zip(proposals, items, strict=True)}
    for proposal in sorted(proposals, key=lambda p: (*_get_precedence(p), -scores[p])):
        namer.assign_name(proposal)
    names = _rename_author(namer.names) if row_set else namer.names
    return [names[proposal] for proposal in proposals]


def is_generic_name(name: str) -> bool:
    """Return whether `name` gives only the type, because the page did not name the value."""
    return bool(_GENERIC_NAME.fullmatch(name))


def _get_precedence(proposal: FieldProposal) -> tuple[bool, ...]:
    """Return a sort key: a whole cell claims its header first, and a link follows its text."""
    is_cell = proposal.is_composite and proposal.nodes[0].tag == "td" and bool(proposal.label)
    is_first = (is_cell and proposal.type == "text") or proposal.attribute == "class"
    return proposal.type == "url", proposal.declared_name != "url", not is_first


class _Namer:
    def __init__(
        self, proposals: list[FieldProposal], rows: set[Node], group_names: Collection[str]
    ) -> None:
        self.names: dict[FieldProposal, str] = {}
        self._rows, self._group_names = rows, group_names
        self._style_classes = find_style_classes(proposals)
        self._has_sections = sum(proposal.type == "rich_text" for proposal in proposals) > 1
        self._proposals_by_text = {
            node.first_text: proposal
            for proposal in proposals
            if proposal.is_visible and not proposal.is_composite
            for node in proposal.nodes
        }

    def assign_name(self, proposal: FieldProposal) -> None:
        candidates = list(iter_name_candidates(proposal, self._rows, self._style_classes))
        if proposal.attribute == "href" and (name := self._name_link(proposal)):
            candidates.insert(0, name)
        candidates = [re.sub(r"(_url)+$", "_url", name) for name in candidates]
        qualifiers = self._find_qualifiers(proposal, candidates[0])
        if (
            proposal.type == "rich_text"
            and self._has_sections
            and candidates[0] == "body"
            and proposal.label
        ):
            candidates.insert(0, slugify_label(proposal.label) or "body")
        if candidates[0] in self._group_names:
            is_count = proposal.type != "rich_text" and any(
                map(_COUNT.match, proposal.first_values)
            )
            candidates.insert(
                0, candidates[0].removesuffix("s") + ("_count" if is_count else "_text")
            )
        taken = {*self.names.values(), *self._group_names}
        self.names[proposal] = choose_unique_name(candidates[:-1] or candidates, qualifiers, taken)

    def _name_link(self, link: FieldProposal) -> str:
        """Return "url" for a record's own `link`, or a name after the link's text, or ""."""
        if link.declared_name == "url" and self._rows:
            return "url"
        texts = (
            self._proposals_by_text.get(node.first_text) for node in take_sample(link.nodes, 8)
        )
        text = find_majority_value(texts, 0.5)
        return f"{self.names[text]}_url" if text in self.names else ""

    def _find_qualifiers(self, proposal: FieldProposal, name: str) -> Iterable[str]:
        if self._rows and (heading := slugify_label(proposal.heading)):
            return [heading]
        if not self._rows and is_generic_name(name):
            return []
        if not proposal.nodes:
            return ["stated"]
        return iter_context_words(proposal.nodes[0], self._rows, self._style_classes)


def _rename_author(names: dict[FieldProposal, str]) -> dict[FieldProposal, str]:
    """Return `names` with "author" for the short name in a row that has a date and a body."""
    has_body = any(column.type == "rich_text" for column in names)
    has_date = any("date" in name or column.type == "date" for column, name in names.items())
    if not (has_body and has_date):
        return names
    author = next((column for column, name in names.items() if name == "author"), None)
    for column, name in names.items():
        word_count = sum(len(text.split()) for text in column.first_values)
        is_generic = name == "name" or (name == "title" and "url" not in names.values())
        if not is_generic or word_count >= _MAX_WORDS_PER_AUTHOR * len(column.values):
            continue
        if author is None:
            return names | {column: "author"}
        # A rank such as "Member" may be the link to the profile. It has far fewer distinct values.
        ancestors = (n for node in column.nodes[:1] for n in node.get_text_ancestors(4))
        is_heading = any(node.tag in HEADING_TAGS for node in ancestors)
        is_rank = author.distinct_count * _MIN_AUTHORS_PER_RANK <= column.distinct_count
        if is_rank and not is_heading and column.distinct_count < len(column.values):
            return names | {
                column: "author",
                author: choose_unique_name(["role"], (), names.values()),
            }
    return names
