"""Read the nodes of one slot as a proposal: its values, type and label."""

from collections.abc import Sequence
from dataclasses import replace

from clustering.dom.tags import HEADING_TAGS
from clustering.runtime.extractor import is_old_price_element
from clustering.runtime.text import get_visible_text
from clustering.values.detection import detect_type, is_image_url
from clustering.values.types import FieldType
from clustering.wrappers.proposals.attributes import (
    find_lazy_source,
    get_attribute_type,
    is_opaque_attribute,
    read_attribute,
)
from clustering.wrappers.proposals.content_ranges import ContentRange, find_content_range
from clustering.wrappers.proposals.icons import propose_icon_texts
from clustering.wrappers.proposals.types import FieldProposal
from clustering.wrappers.sample.counting import (
    CLEAR_MAJORITY,
    LARGE_MAJORITY,
    find_majority_value,
    group_by,
    is_mostly_true,
    take_sample,
)
from clustering.wrappers.sample.labels import Label, find_affixes, find_label
from clustering.wrappers.sample.nodes import COLONS, DOCUMENT, PAIR, TEXT, Node, count_parents
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.slots import Slot
from clustering.wrappers.sample.tables import get_column_header, has_header_row
from clustering.wrappers.sample.texts import are_template_texts, is_byline, read_node_text

_LINE_TAGS = frozenset(
    {TEXT, "a", "b", "i", "em", "strong", "u", "code", "sup", "sub", "span", "font", "p"}
)
# Mean numbers of text nodes. With more, an element is a container and not one value.
_MAX_CELL_TEXTS, _MAX_LINE_TEXTS = 6, 12
_MAX_PRICE_BLOCK_CHARS = 150
_DATE_PREPOSITIONS = ("on", "am", "le", "el")


class SlotReader:
    """Reads one value for each of `scopes`: the sample's page roots, or the rows of a group."""

    def __init__(self, sample: Sample, scopes: list[Node]) -> None:
        self._sample = sample
        self._scopes = {scope: scope for scope in scopes}

    def find_scope(self, node: Node) -> Node:
        """Return the page root or row that contains `node`."""
        path = []
        while node not in self._scopes and node.parent:
            path.append(node)
            node = node.parent
        scope = self._scopes.get(node, node)
        self._scopes.update(dict.fromkeys(path, scope))
        return scope

    def propose_text(self, slot: Slot) -> FieldProposal | None:
        """Return the text of `slot` as one value, or None if it is a container of several."""
        nodes = [node for node in slot.nodes if node.text_count]
        if slot.tag == "td" and (column := self._propose_icon_column(slot.nodes, nodes)):
            return column
        if not nodes or slot.tag in (DOCUMENT, "html", "head", "body", "form"):
            return None
        return self._propose_plain_text(slot, nodes) or self._propose_cell(slot, nodes)

    def propose_current_price(self, slot: Slot) -> FieldProposal | None:
        """Return `slot` as a price if only some of its nodes also hold a struck-out price."""
        nodes = [node for node in slot.nodes if node.text_count]
        if slot.tag == TEXT or not nodes or nodes[0].char_count > _MAX_PRICE_BLOCK_CHARS:
            return None
        text_counts = {node.text_count for node in nodes}
        if len(text_counts) <= 1 or max(text_counts) > _MAX_CELL_TEXTS:
            return None
        text_count = sum(node.text_count for node in nodes)
        if any(sum(n.text_count for n in child.nodes) == text_count for child in slot.children):
            return None
        sales = [node for node in nodes if node.text_count > 1 and _contains_old_price(node)]
        if not 0 < len(sales) < len(nodes):
            return None
        texts = {n: get_visible_text(n.element, is_excluded=is_old_price_element) for n in nodes}
        if any(
            detect_type(list(map(texts.__getitem__, group))) != "price" for group in (sales, nodes)
        ):
            return None
        max_spaces = max(texts[node].count(" ") for node in set(nodes).difference(sales))
        if is_mostly_true(texts[node].count(" ") > max_spaces for node in sales):
            return None  # it also holds a badge such as "Sale"
        values = {self.find_scope(node): (text,) for node, text in texts.items()}
        return FieldProposal(values, nodes, type="price", declared_name="price")

    def _propose_icon_column(
        self, cells: list[Node], text_cells: list[Node]
    ) -> FieldProposal | None:
        """Return a table column in which `cells` other than `text_cells` have a named icon."""
        row = cells[0].parent
        if len(text_cells) == len(cells) or not row or not has_header_row(row):
            return None
        label = get_column_header(cells[0])
        sources = propose_icon_texts(cells, self.find_scope) if label else []
        if not sources or any(cell.text_count > 1 for cell in text_cells):
            return None
        if text_cells:
            sources.insert(
                0,
                FieldProposal(
                    {self.find_scope(c): (read_node_text(c),) for c in text_cells}, cells
                ),
            )
        values = {scope: value for source in sources for scope, value in source.values.items()}
        return replace(
            sources[0],
            values=values,
            label=label,
            has_explicit_label=True,
            fallbacks=tuple(sources[1:]),
        )

    def _propose_cell(self, slot: Slot, cells: list[Node]) -> FieldProposal | None:
        """Return a table column as a whole, however mixed: users expect it under its header."""
        if slot.tag != "td" or len(slot.children) <= 1 or cells[0].parent is None:
            return None
        if sum(cell.text_count for cell in cells) >= _MAX_CELL_TEXTS * len(cells):
            return None
        if not has_header_row(cells[0].parent) or not (label := get_column_header(cells[0])):
            return None
        values = {self.find_scope(cell): (read_node_text(cell),) for cell in cells}
        return FieldProposal(values, cells, label=label, has_explicit_label=True, is_composite=True)

    def _propose_plain_text(self, slot: Slot, nodes: list[Node]) -> FieldProposal | None:
        if any(child.tag == "select" for child in slot.children):
            return None
        if slot.is_rich_text:
            return self.propose_rich_text(nodes, find_content_range(slot))
        if slot.tag == TEXT:
            return self.propose_value(nodes)
        parts = [c for c in slot.children if any(n.text_count and not n.is_label for n in c.nodes)]
        if sum(node.text_count == 1 for node in nodes) >= LARGE_MAJORITY * len(nodes):
            is_inner = _is_read_from_child(nodes, parts)
            return None if is_inner else self.propose_value(_descend_to_h1(nodes))
        if nodes[0].is_breadcrumb or any(part.tag not in _LINE_TAGS for part in parts):
            return None
        return self._propose_line(slot, nodes, parts)

    def _propose_line(
        self, slot: Slot, nodes: list[Node], parts: list[Slot]
    ) -> FieldProposal | None:
        """Return `nodes`, which have several inline `parts`, as one value if they are one."""
        if find_majority_value((node.leading_label for node in nodes), LARGE_MAJORITY):
            if sum(node.text_count <= PAIR for node in nodes) >= LARGE_MAJORITY * len(nodes):
                return None if _has_common_part(nodes, parts) else self.propose_value(nodes)
            if not is_byline(nodes[0]):
                return None
        # Markup that only some of the texts have is their author's emphasis.
        min_count = CLEAR_MAJORITY * len(nodes)
        stable = [p for p in parts if p.tag != TEXT and count_parents(p.nodes) >= min_count]
        if _is_container(slot, nodes) or (
            stable and _has_separate_values(slot, nodes, parts, stable)
        ):
            return None
        proposal = self.propose_value(nodes)
        is_composite = (
            bool(stable) or slot.tag in HEADING_TAGS or any(n.has_child("br") for n in nodes)
        )
        return proposal and replace(proposal, is_composite=is_composite)

    def propose_rich_text(
        self, nodes: list[Node], content_range: ContentRange | None
    ) -> FieldProposal | None:
        """Return the rich text of `nodes`, limited to `content_range` if there is one."""
        proposal = self.propose_value(nodes, field_type="rich_text")
        if proposal is None:
            return None
        heading = find_majority_value(node.leading_label for node in nodes) or proposal.heading
        if content_range is None:
            return replace(proposal, heading=heading)
        parts = {node: content_range.select_parts(node)[:3] for node in nodes}
        heading = find_majority_value(p[0].preceding_label for p in parts.values() if p) or heading
        values = {
            self.find_scope(node): (text,)
            for node in nodes
            if (text := " ".join(map(read_node_text, parts[node])).strip())
        }
        proposal = replace(proposal, values=values, heading=heading, inner_step=content_range.step)
        return proposal if values else None

    def propose_value(
        self,
        nodes: list[Node],
        attribute: str = "",
        field_type: FieldType | None = None,
        many: bool = False,
    ) -> FieldProposal | None:
        """Return the `attribute` or text of `nodes` as a proposal, or None if it is no data."""
        if not attribute and are_template_texts(nodes):
            return None
        field_type = field_type or get_attribute_type(nodes[0], attribute)
        lazy_source = find_lazy_source(nodes, attribute)
        texts = {
            n: text
            for n in nodes
            if (text := self._read_value(n, attribute, lazy_source, field_type))
        }
        if not texts:
            return None
        prefix, suffix = ("", "") if field_type else find_affixes(texts, attribute)
        nodes_by_scope = group_by(texts, self.find_scope)
        values = {}
        for scope, scope_nodes in nodes_by_scope.items():
            items = (
                texts[n].removeprefix(prefix).removesuffix(suffix).strip() for n in scope_nodes
            )
            if scope_values := tuple(filter(None, items)):
                values[scope] = scope_values if many else scope_values[:1]
        if not values:
            return None
        first_values = [scope_values[0] for scope_values in values.values()]
        heads = [scope_nodes[0] for scope_nodes in nodes_by_scope.values()]
        label = find_label(heads, is_collection=many or field_type == "rich_text")
        label = _override_label(label, nodes, attribute, prefix)
        proposal = FieldProposal(
            values,
            nodes if attribute else list(texts),
            attribute,
            lazy_source=lazy_source,
            many=many,
            type=_resolve_type(field_type, first_values, nodes[0], attribute),
            prefix=prefix,
            suffix=suffix,
            label=label.text if label.is_exclusive else "",
            has_explicit_label=label.is_exclusive and label.is_explicit,
            heading="" if label.is_exclusive else label.text,
        )
        return None if is_opaque_attribute(proposal) else proposal

    def _read_value(
        self, node: Node, attribute: str, lazy_source: str, field_type: FieldType | None
    ) -> str:
        if not attribute:
            return read_node_text(node)
        value = read_attribute(node, attribute, lazy_source)
        if value.startswith("#"):
            return ""
        if value and field_type in ("url", "image"):
            return self._sample.documents[node.page_index].resolve_url(value) or ""
        return value


def _resolve_type(
    field_type: FieldType | None, values: Sequence[str], node: Node, attribute: str
) -> FieldType:
    is_textless_link = field_type == "url" and node.tag == "a" and not node.text_count
    if is_textless_link and all(is_image_url(url.partition("?")[0]) for url in values):
        return "image"  # a thumbnail's link to its original
    return field_type or detect_type(values, not attribute)


def _override_label(label: Label, nodes: list[Node], attribute: str, prefix: str) -> Label:
    """Return `label`, unless the `prefix` or the constant text of a link is a closer label."""
    is_visible = not attribute and nodes[0].tag != "title"
    if is_visible and len(prefix) > 1 and prefix not in _DATE_PREPOSITIONS:
        return Label(prefix, is_exclusive=True, is_explicit=True)
    if attribute == "href" and not label.is_explicit:
        link_texts = (link.first_string if link.text_count == 1 else "" for link in nodes)
        if text := find_majority_value(link_texts):  # such as "Download"
            return Label(text, is_exclusive=True)
    return label


def _contains_old_price(node: Node) -> bool:
    descendants = (n for n in node.iter_subtree() if n is not node and n.tag != TEXT)
    return any(n.text_count and is_old_price_element(n.element) for n in descendants)


def _has_common_part(nodes: list[Node], parts: list[Slot]) -> bool:
    return any(count_parents(part.nodes) >= len(nodes) for part in parts)


def _is_read_from_child(nodes: list[Node], parts: list[Slot]) -> bool:
    """Return whether a child describes the single text of `nodes` better than they do."""
    if any(part.is_repeated and part.tag != TEXT for part in parts):
        return True
    if not _has_common_part(nodes, parts) or parts[0].tag == TEXT:
        return False
    if any(n.get("itemprop") or n.tag in HEADING_TAGS for n in parts[0].nodes[0].iter_subtree()):
        return True
    is_named = nodes[0].tag in HEADING_TAGS or nodes[0].get("itemprop") or _are_labelled(nodes)
    return not (is_named and all(node.text_count == 1 for node in nodes))


def _are_labelled(nodes: list[Node]) -> bool:
    return bool(find_majority_value(node.preceding_label for node in nodes))


def _descend_to_h1(nodes: list[Node]) -> list[Node]:
    titles = [n for node in nodes for n in node.get_text_ancestors(3) if n.tag == "h1"]
    return titles if len(titles) == len(nodes) and titles[0].size < nodes[0].size else nodes


def _is_container(slot: Slot, nodes: list[Node]) -> bool:
    """Return whether `nodes` have too many texts, labels or blocks to be one value."""
    return (
        sum(node.text_count for node in nodes) > _MAX_LINE_TEXTS * len(nodes)
        or any(c.is_label and c.first_string.endswith(COLONS) for n in nodes for c in n.children)
        or any(n.text_count for c in slot.children if c.tag in ("form", "div") for n in c.nodes)
    )


def _has_separate_values(
    slot: Slot, nodes: list[Node], parts: list[Slot], stable_parts: list[Slot]
) -> bool:
    """Return whether `stable_parts`, which most `nodes` have, are values of their own."""
    is_heading = slot.tag in HEADING_TAGS
    if not is_heading and all(map(_ends_with_constant_link, take_sample(nodes, 4))):
        return True
    if any(part.tag == "p" or "price" in part.nodes[0].name_words for part in stable_parts):
        return True
    if any(part.tag == TEXT for part in parts):
        return False
    return any(part.is_repeated for part in stable_parts) or not (
        is_heading or _are_labelled(nodes)
    )


def _ends_with_constant_link(node: Node) -> bool:
    """Return whether `node` is a value followed by an action, as "Ann (talk)" is."""
    texts = [child for child in node.iter_subtree() if child.tag == TEXT and child.text_count]
    first, last = texts[0], texts[-1]
    return bool(first.variable_chars) and last.is_link and not last.variable_chars
