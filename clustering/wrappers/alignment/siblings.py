"""Partition sibling nodes by role: each role is a single slot or a repeated one."""

import re
from collections import Counter

from clustering.dom.tags import CELL_TAGS
from clustering.wrappers.alignment.labelled_siblings import partition_by_label
from clustering.wrappers.alignment.rich_text import find_article_fragments
from clustering.wrappers.alignment.signatures import (
    MIN_RECORD_SIZE,
    MIN_ROLE_SIMILARITY,
    Signature,
    Signatures,
    compute_jaccard,
)
from clustering.wrappers.sample.counting import LARGE_MAJORITY, NEARLY_ALL, group_by, take_sample
from clustering.wrappers.sample.nodes import (
    PAIR,
    TEXT,
    Node,
    count_pages,
    group_by_parent,
    has_distinct_parents,
    sum_content_chars,
)
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.slots import Slot
from clustering.wrappers.sample.tables import (
    find_data_rows,
    find_separator_rows,
    group_cells_by_header,
    is_header,
    list_column_labels,
)

_MAX_ROLES = 12
_MAX_POSITIONS = 8  # more siblings than this are a list
_MIN_NUMBERED_SERIES = 3  # names such as `item1`, `item2` and `item3` are no roles
_MIN_PARAGRAPH_CHARS = 50
# Positions are interchangeable if a text occurs, on average, at more than this many of them.
_MAX_POSITIONS_PER_TEXT = 1.15


class SiblingPartitioner:
    def __init__(self, sample: Sample, signatures: Signatures) -> None:
        self._sample, self._signatures = sample, signatures
        matches = (document.select("//h1") for document in sample.documents)
        titles = [sample.nodes_by_element.get(match[0]) for match in matches if len(match) == 1]
        titles = titles if len(titles) > LARGE_MAJORITY * len(sample) else []
        self.h1_ancestors = {node for h1 in titles if h1 for node in h1.iter_ancestors()}

    def partition_nodes(self, nodes: list[Node], parent_count: int) -> list[Slot]:
        """Return slots for `nodes`, the children with one tag of `parent_count` parents."""
        if nodes and nodes[0].tag == "tr":
            nodes = [row for row in nodes if not is_header(self._sample, row)]
        if has_distinct_parents(nodes):
            return [Slot(group) for group in self._split_alternatives(nodes)] if nodes else []
        if tables := self._group_tables_by_header(nodes):
            return [slot for group in tables for slot in self.partition_nodes(group, parent_count)]
        if slots := _partition_by_tag_rule(nodes):
            return slots
        if fragments := find_article_fragments(self._signatures, nodes):
            others = self.partition_nodes([n for n in nodes if n not in fragments], parent_count)
            return [Slot(list(fragments), is_repeated=True), *others]
        titled = [node for node in nodes if node in self.h1_ancestors]
        if titled and has_distinct_parents(titled) and nodes[0].tag != "td":
            # The container of the page's only h1 is no list item, however similar its siblings.
            untitled = [node for node in nodes if node not in self.h1_ancestors]
            return [Slot(titled), *self.partition_nodes(untitled, parent_count)]
        slots, unlabelled = partition_by_label(self._signatures, nodes, self._sample.min_support)
        return slots + self._partition_unlabelled(unlabelled, parent_count) if unlabelled else slots

    def _group_tables_by_header(self, nodes: list[Node]) -> list[list[Node]]:
        """Return `nodes` grouped by column labels if they are different tables, or else nothing."""
        if nodes[0].tag not in ("table", "div", "figure", "section"):
            return []
        groups = group_by(nodes, lambda node: frozenset(list_column_labels(node)))
        others = groups.pop(frozenset(), [])
        if len(groups) <= 1:
            return []
        clusters = _cluster_groups(groups, nodes, len(groups))
        recurring = [
            cluster for cluster in clusters if count_pages(cluster) >= self._sample.min_support
        ]
        if len(recurring) <= 1 or has_distinct_parents(
            [n for cluster in recurring for n in cluster]
        ):
            return []
        # Headers that occur once are their author's, and say nothing about the template.
        others += [node for cluster in clusters if cluster not in recurring for node in cluster]
        return [*recurring, sorted(others, key=lambda node: (node.page_index, node.text_index))]

    def _partition_unlabelled(self, nodes: list[Node], parent_count: int) -> list[Slot]:
        if nodes[0].tag in CELL_TAGS and self._are_columns(nodes):
            return [Slot(column) for column in group_by(nodes, lambda n: n.position).values()]
        slots: list[Slot] = []
        if not self._signatures.are_records(nodes):
            slots, nodes = self._partition_by_unique_name(nodes, parent_count)
        for role in self._group_by_role(nodes):
            slots += self._partition_by_position(role)
        return slots

    def _split_alternatives(self, nodes: list[Node]) -> list[list[Node]]:
        """Return `nodes`, one per parent, as one group, unless names and structure differ."""
        groups = [nodes] if nodes[0].tag == TEXT else self._group_by_frequent_name(nodes)
        if len(groups) == 1:
            return groups
        # A cell's only link is its value, whatever its class is.
        are_cell_links = all(n.tag == "a" and n.parent and n.parent.tag == "td" for n in nodes)
        if nodes[0].tag in ("html", "body", "h1") or are_cell_links:
            return [nodes]
        return [nodes] if self._signatures.are_similar([group[0] for group in groups]) else groups

    def _group_by_frequent_name(self, nodes: list[Node]) -> list[list[Node]]:
        names = {node: self._signatures.get_names(node) for node in nodes}
        first_names = names[nodes[0]]
        if all(node_names == first_names for node_names in names.values()):
            return [nodes]
        counts = Counter(name for node_names in names.values() for name in node_names)
        groups = group_by(nodes, lambda n: max(names[n], key=counts.__getitem__, default=""))
        return list(groups.values())

    def _are_columns(self, cells: list[Node]) -> bool:
        """Return False if each of `cells` is a record of its own, or their number varies."""
        widths = Counter(len(row) for row in group_by_parent(cells))
        is_regular = widths.most_common(1)[0][1] >= NEARLY_ALL * widths.total()
        class_lists = {tuple(self._signatures.get_classes(cell)) for cell in cells}
        are_named = len(class_lists) > 2 * max(widths)
        return is_regular and not are_named and not self._signatures.are_records(cells)

    def _partition_by_unique_name(
        self, nodes: list[Node], parent_count: int
    ) -> tuple[list[Slot], list[Node]]:
        """Return slots for the `nodes` with a name that no sibling has, and the other nodes."""
        nodes_by_name: dict[str, list[Node]] = {}
        for node in nodes:
            for name in self._signatures.get_names(node):
                nodes_by_name.setdefault(name, []).append(node)
        stems = {
            name: re.sub(r"\d+", "", name)
            for name, group in nodes_by_name.items()
            if has_distinct_parents(group)
        }
        stem_counts = Counter(stems.values())

        def get_unique_name(node: Node) -> str:
            names = self._signatures.get_names(node)
            unique = [n for n in names if 0 < stem_counts[stems.get(n, "")] < _MIN_NUMBERED_SERIES]
            best = max(unique, key=lambda name: len(nodes_by_name[name]), default="")
            is_frequent = best and len(nodes_by_name[best]) >= parent_count / 2
            return best if is_frequent or len(unique) == len(names) else ""

        groups = group_by(nodes, get_unique_name)
        unnamed = groups.pop("", [])
        return [Slot(group) for group in groups.values()], unnamed

    def _group_by_role(self, nodes: list[Node]) -> list[list[Node]]:
        """Return `nodes` grouped by name, and then by signature."""
        if not nodes or nodes[0].tag == TEXT or self._signatures.are_records(nodes):
            return [nodes] if nodes else []
        roles: list[list[Node]] = []
        for group in self._group_by_frequent_name(nodes):
            if _has_single_role(group):
                roles.append(group)
            else:
                roles += _cluster_groups(
                    group_by(group, self._signatures.get_signature), group, _MAX_ROLES
                )
        return roles

    def _partition_by_position(self, nodes: list[Node]) -> list[Slot]:
        """Return similar `nodes` as one repeated slot, or as one slot for each position."""
        if has_distinct_parents(nodes):
            return [Slot(nodes)]
        if nodes[0].tag == "tr" and (separators := find_separator_rows(nodes)):
            others = self._partition_by_position([row for row in nodes if row not in separators])
            return [Slot(list(separators), is_repeated=True), *others]
        sequences = group_by_parent(nodes)
        positions = [
            Slot([nodes[index] for nodes in sequences if index < len(nodes)], is_positional=True)
            for index in range(min(max(map(len, sequences)), _MAX_POSITIONS))
        ]
        if nodes[0].tag == TEXT or (nodes[0].tag in CELL_TAGS and nodes[0].size < MIN_RECORD_SIZE):
            return positions
        if self._is_repetition(nodes, sequences) or _are_interchangeable(positions):
            return [Slot(nodes, is_repeated=True)]
        return positions

    def _is_repetition(self, nodes: list[Node], sequences: list[list[Node]]) -> bool:
        length, frequency = Counter(map(len, sequences)).most_common(1)[0]
        if frequency < LARGE_MAJORITY * len(sequences) or length > _MAX_POSITIONS:
            return True
        are_similar = self._signatures.are_similar(list(take_sample(nodes, 12)))
        are_items = are_similar or (nodes[0].tag == "li" and bool(nodes[0].classes))
        are_composite = all(node.text_count > 1 and not node.leading_label for node in nodes)
        if length > PAIR and are_items and are_composite:
            return True
        may_be_records = length > PAIR or self._signatures.get_classes(nodes[0])
        if may_be_records and self._signatures.are_records(nodes):
            return True
        return length == 1 and (
            (are_similar and self._has_similar_second_entries(sequences))
            or all(node.text_count == 1 and node.starts_with_link for node in nodes)
        )

    def _has_similar_second_entries(self, sequences: list[list[Node]]) -> bool:
        """Return whether some parents have a second entry like the first, as in a daily archive."""
        pairs = [siblings[:2] for siblings in sequences if len(siblings) > 1]
        return len(pairs) > 1 and all(
            pair[1].text_count > PAIR
            and any(node.tag == "a" for node in pair[1].iter_subtree())
            and compute_jaccard(*map(self._signatures.get_signature, pair)) >= MIN_ROLE_SIMILARITY
            for pair in pairs
        )


def _cluster_groups(
    groups: dict[Signature, list[Node]], nodes: list[Node], limit: int
) -> list[list[Node]]:
    """Return `groups` merged by similar keys into at most `limit` lists, ordered as `nodes`."""
    clusters: dict[Signature, list[Node]] = {}
    for signature, members in sorted(groups.items(), key=lambda item: -len(item[1])):
        leader = max(clusters, key=lambda key: compute_jaccard(key, signature), default=signature)
        if compute_jaccard(leader, signature) < MIN_ROLE_SIMILARITY and len(clusters) < limit:
            leader = signature
        clusters.setdefault(leader, []).extend(members)
    indices = {node: index for index, node in enumerate(nodes)}
    return [sorted(members, key=indices.__getitem__) for members in clusters.values()]


def _partition_by_tag_rule(nodes: list[Node]) -> list[Slot]:
    """Return the slots of breadcrumbs, term lists and tables with a header, or else nothing."""
    tag = nodes[0].tag
    if (tag in ("li", "a") and nodes[0].is_breadcrumb) or (tag == "li" and _are_term_links(nodes)):
        return [Slot(nodes, is_repeated=True)]
    if tag == "tr" and (rows := find_data_rows(nodes)):
        return [Slot(rows, is_repeated=True)]
    return [Slot(column) for column in group_cells_by_header(nodes)] if tag == "td" else []


def _are_term_links(items: list[Node]) -> bool:
    """Return whether `items` are links with one path prefix; each may have a class of its own."""
    if any(item.text_count != 1 or item.children[0].tag != "a" for item in items):
        return False
    prefixes = {item.children[0].path_prefix for item in items}
    return len(prefixes) == 1 and prefixes != {""}


def _has_single_role(nodes: list[Node]) -> bool:
    """Return whether differences in structure among `nodes` say nothing about their roles."""
    if has_distinct_parents(nodes) or all(node.size < MIN_RECORD_SIZE for node in nodes):
        return True
    if nodes[0].tag == "p":
        return sum_content_chars(nodes) > _MIN_PARAGRAPH_CHARS * len(nodes)
    return nodes[0].tag == "li" and any(
        descendant is not item and descendant.tag == "li" and descendant.classes == item.classes
        for item in take_sample(nodes, 8)
        if item.classes
        for descendant in item.iter_subtree()
    )


def _are_interchangeable(positions: list[Slot]) -> bool:
    """Return whether the same texts, or variable links, occur at different `positions`."""
    texts = [{node.first_string for node in slot.nodes if node.first_text} for slot in positions]
    if sum(map(len, texts)) > _MAX_POSITIONS_PER_TEXT * len(set().union(*texts)):
        return True
    are_links = all(node.starts_with_link for slot in positions for node in slot.nodes)
    return are_links and len(positions) > PAIR and all(len(values) > 1 for values in texts)
