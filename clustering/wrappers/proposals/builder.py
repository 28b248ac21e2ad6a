"""Walk the slot tree and propose every value and record group that may deserve a selector."""

from dataclasses import replace

from clustering.dom.tags import HEADING_TAGS, LIST_TAGS
from clustering.values.types import FieldType
from clustering.wrappers.alignment.aligner import MIN_CONSTANT_SUBTREE_SIZE
from clustering.wrappers.alignment.continuations import Continuation, find_continuations
from clustering.wrappers.alignment.signatures import MIN_RECORD_SIZE
from clustering.wrappers.proposals.attributes import list_data_attributes
from clustering.wrappers.proposals.content_ranges import find_loose_paragraphs
from clustering.wrappers.proposals.embedded_json import propose_json_fields
from clustering.wrappers.proposals.name_hints import find_shared_names
from clustering.wrappers.proposals.options import propose_options
from clustering.wrappers.proposals.slot_values import SlotReader
from clustering.wrappers.proposals.substrings import split_proposal
from clustering.wrappers.proposals.types import PROPERTIES, FieldProposal, GroupProposal, Proposals
from clustering.wrappers.sample.counting import (
    LARGE_MAJORITY,
    group_by,
    is_mostly_true,
    take_sample,
)
from clustering.wrappers.sample.nodes import DOCUMENT, PAIR, TEXT, Node, sum_chars
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.slots import Slot
from clustering.wrappers.sample.texts import read_node_text
from clustering.wrappers.sample.vocabulary import get_semantic_words

# With fewer rows per scope, a repetition is a single value that some page has twice.
_MIN_ROWS_PER_SCOPE = 1.25
# With at most this many, the first row is also proposed as fields: it may be the page's subject.
_MAX_ROWS_WITH_SUBJECT = 3
_MIN_COLUMN_COVERAGE = 0.3
# More links, or longer ones, are a listing and not a list of tags.
_MAX_TAGS, _MAX_TAG_CHARS, _MAX_TAG_SPACES = 12, 28, 2
_MIN_DISTINCT_IMAGE_FRACTION = 0.25
# Paragraphs that are longer on average are rich text and not list items.
_MAX_LIST_ITEM_CHARS = 80
_MAX_DIVIDER_CHARS = 4  # a letter of an index, or a year of an archive


def propose_fields(sample: Sample, root: Slot) -> Proposals:
    """Return the possible fields and record groups of `sample`, whose aligned tree is `root`."""
    groups: list[GroupProposal] = []
    fields = _ScopeProposer(sample, root.nodes, groups).propose_subtree(root)
    from_json = propose_json_fields(sample)
    return Proposals([*fields, *from_json.fields], [*groups, *from_json.groups])


class _ScopeProposer:
    """Proposes fields for `scopes`, which are pages or rows, and appends groups to `groups`."""

    def __init__(self, sample: Sample, scopes: list[Node], groups: list[GroupProposal]) -> None:
        self._sample = sample
        self._reader = SlotReader(sample, scopes)
        self._groups = groups
        self._is_row_scoped = scopes[0].tag != DOCUMENT

    def propose_subtree(self, slot: Slot, is_covered: bool = False) -> list[FieldProposal]:
        """Return the proposals of `slot`. `is_covered` if an ancestor's proposal has its text."""
        if _is_ignored(slot):
            return []
        if slot.tag == "select":
            return propose_options(slot.nodes, self._reader.find_scope)
        price = None if is_covered else self._reader.propose_current_price(slot)
        text = None if is_covered or price else self._reader.propose_text(slot)
        substrings = (
            split_proposal(text) if text and slot.tag not in (*HEADING_TAGS, "title") else []
        )
        proposals = substrings or list(filter(None, [text, price]))
        is_covered = is_covered or bool(text and not text.is_composite and not slot.is_rich_text)
        continuations = find_continuations(
            [child for child in slot.children if child.is_repeated and not child.is_key_value]
        )
        skipped = {follower for followers in continuations.values() for follower in followers}
        if not (text or price or is_covered or continuations):
            proposals, skipped = self._propose_loose_paragraphs(slot)
        for child in slot.children:
            if child in skipped:
                continue
            if child.is_repeated:
                proposals += self._propose_rows(child, is_covered, continuations.get(child, {}))
            elif child.tag != TEXT or not (is_covered or substrings):
                proposals += self.propose_subtree(child, is_covered)
        if slot.tag not in (TEXT, DOCUMENT) and not self._is_constant_link(slot):
            attributes = list_data_attributes(slot.nodes)
            proposals += filter(
                None, (self._reader.propose_value(slot.nodes, a) for a in attributes)
            )
        return proposals

    def _is_constant_link(self, slot: Slot) -> bool:
        """Return whether `slot` is a link of the site's navigation, which most slots are."""
        node = slot.nodes[0]
        if node.tag != "a" or self._is_row_scoped or len(slot.nodes) == 1 or node.get("itemprop"):
            return False
        is_absolute = node.get("href").startswith(("/", "http"))
        return is_absolute and all(other.digest == node.digest for other in slot.nodes)

    def _propose_loose_paragraphs(self, slot: Slot) -> tuple[list[FieldProposal], set[Slot]]:
        """Return the rich text among the children of `slot`, and the child slots that it covers."""
        content_range = find_loose_paragraphs(slot)
        if content_range is None:
            return [], set()
        nodes = [node for node in slot.nodes if node.text_count]
        proposal = self._reader.propose_rich_text(nodes, content_range)
        if proposal is None:
            return [], set()
        parts = {part for node in slot.nodes for part in content_range.select_parts(node)}
        # A short paragraph may still be a field of its own.
        return [proposal], {c for c in slot.children if c.nodes[0] in parts and _are_long(c.nodes)}

    def _propose_rows(
        self, slot: Slot, is_covered: bool, continuations: dict[Slot, Continuation]
    ) -> list[FieldProposal]:
        """Add the repeated `slot` as a record group, or return its values as lists."""
        if slot.is_key_value:
            self._groups.append(_propose_key_value_rows(slot.nodes))
        if slot.is_key_value or slot.nodes[0].is_breadcrumb:
            return []
        while not continuations and (inner := _find_inner_rows(slot)):
            slot = inner
        rows = slot.nodes
        scope_rows = list(group_by(rows, self._reader.find_scope).values())
        first_rows = {siblings[0] for siblings in scope_rows}
        columns = self._propose_columns(slot, is_covered, continuations)
        texts = [c for c in columns if c.is_visible and not c.is_composite and c.distinct_count > 1]
        frequent = [c for c in texts if len(c.values) > _MIN_COLUMN_COVERAGE * len(rows)]
        if len(rows) < _MIN_ROWS_PER_SCOPE * len(scope_rows) and len(frequent) != 1:
            if len(frequent) > PAIR and sum(len(siblings) > 1 for siblings in scope_rows) > 1:
                self._groups.append(GroupProposal(rows, columns))  # a listing, mostly of one entry
            return self._hoist_columns(columns, first_rows)
        if not _are_records(len(rows), len(scope_rows), frequent, columns):
            items = [c for c in columns if c.is_visible or c.type == "image" or not texts]
            return self._hoist_columns(items)
        self._groups.append(GroupProposal(rows, columns))
        if len(rows) > _MAX_ROWS_WITH_SUBJECT * len(scope_rows):
            return []
        return [replace(p, is_in_record=True) for p in self._hoist_columns(frequent, first_rows)]

    def _propose_columns(
        self, slot: Slot, is_covered: bool, continuations: dict[Slot, Continuation]
    ) -> list[FieldProposal]:
        def propose_part(part: Slot) -> list[FieldProposal]:
            proposer = _ScopeProposer(self._sample, part.nodes, self._groups)
            return proposer.propose_subtree(part, is_covered)

        columns = propose_part(slot)
        for follower, continuation in continuations.items():
            heads = continuation.rows
            for column in propose_part(follower):
                values = {heads[row]: v for row, v in column.values.items() if row in heads}
                columns.append(replace(column, values=values, continuation=continuation))
        return [c for c in columns if c.distinct_count > 1 or (c.label and c.values)]

    def _hoist_columns(
        self, columns: list[FieldProposal], rows: set[Node] | None = None
    ) -> list[FieldProposal]:
        """Return `columns` as fields of the enclosing scope: lists, or the values of `rows`."""
        proposals = []
        # The substrings of one text share their `nodes`, and are hoisted once.
        for column in {(id(c.nodes), c.attribute): c for c in columns}.values():
            nodes = [node for node in column.nodes if rows is None or node.is_within(rows)]
            tag = column.nodes[0].tag
            if tag == "select" or not nodes:
                continue
            are_paragraphs = tag == "p" and column.is_visible and _are_long(nodes)
            is_rich_text = column.type == "rich_text" or are_paragraphs
            field_type: FieldType | None = "rich_text" if is_rich_text else None
            many = (rows is None or column.many) and not is_rich_text
            if proposal := self._reader.propose_value(nodes, column.attribute, field_type, many):
                proposals.append(proposal)
        return proposals


def _is_ignored(slot: Slot) -> bool:
    nodes = slot.nodes
    is_constant = (
        len(nodes) > 1 and nodes[0].size >= MIN_CONSTANT_SUBTREE_SIZE and not slot.children
    )
    return (
        (is_constant and not slot.is_rich_text)
        or slot.tag in ("label", "textarea", "button")
        or is_mostly_true([node.is_pagination for node in nodes])
    )


def _find_inner_rows(slot: Slot) -> Slot | None:
    """Return the actual rows if the repeated `slot` is only their lists or grid columns."""
    filled = [
        child
        for child in slot.children
        if any(node.char_count or node.size > 1 or node.tag == "img" for node in child.nodes)
    ]
    parts = [
        child
        for child in filled
        if child.tag not in HEADING_TAGS
        or any(n.char_count > _MAX_DIVIDER_CHARS for n in child.nodes)
    ]
    if len(parts) != 1 or slot.is_rich_text or parts[0].is_key_value:
        return None
    inner = parts[0]
    if sum(n.text_count for c in filled for n in c.nodes) < sum(n.text_count for n in slot.nodes):
        return None
    if inner.tag == "li" or (len(filled) > 1 and inner.tag in LIST_TAGS):
        return inner
    if inner.nodes[0].size < MIN_RECORD_SIZE:
        return None
    if inner.is_repeated and inner.tag not in ("td", "p"):
        return inner
    is_plain_wrapper = not _has_semantic_name(slot) and not list_data_attributes(slot.nodes)
    is_card = inner.tag in ("div", "article") and _has_semantic_name(inner)
    return inner if is_plain_wrapper and is_card else None


def _has_semantic_name(slot: Slot) -> bool:
    return any(map(get_semantic_words, find_shared_names(take_sample(slot.nodes))))


def _are_long(nodes: list[Node]) -> bool:
    return sum_chars(nodes) > _MAX_LIST_ITEM_CHARS * len(nodes)


def _are_records(
    row_count: int, scope_count: int, texts: list[FieldProposal], columns: list[FieldProposal]
) -> bool:
    """Return whether rows with the text columns `texts` are records rather than list items."""
    if len(texts) != 1:
        return len(texts) > 1
    if texts[0].many or not any(column.type in ("url", "image") for column in columns):
        return False
    values = texts[0].first_values
    min_images = _MIN_DISTINCT_IMAGE_FRACTION * row_count
    has_images = any(c.type == "image" and c.distinct_count > min_images for c in columns)
    are_long = sum(map(len, values)) > _MAX_TAG_CHARS * len(values)
    # Tags recur from page to page; titles do not.
    are_phrases = sum(value.count(" ") for value in values) > _MAX_TAG_SPACES * len(values)
    are_titles = are_phrases and texts[0].distinct_count > LARGE_MAJORITY * len(values)
    return has_images or are_long or are_titles or row_count > _MAX_TAGS * scope_count


def _propose_key_value_rows(rows: list[Node]) -> GroupProposal:
    columns = [
        FieldProposal(
            {row: (read_node_text(row.children[index]),) for row in rows},
            [row.children[index] for row in rows],
            declared_name=name,
        )
        for index, name in enumerate(("name", "value"))
    ]
    return GroupProposal(rows, columns, declared_name=PROPERTIES)
