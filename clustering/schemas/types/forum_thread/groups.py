"""Group the elements of sample pages by the XPaths that select them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from clustering.schemas.page import IndexedPage, Node

_MAX_CLASS_COUNT = 3
_MAX_PATH_LENGTH = 4
_ROLE_ATTRIBUTES = ("itemprop", "data-role", "data-testid", "component", "slot")
_is_stable_token = re.compile(r"(?!.*\d{2})[A-Za-z][\w-]*", re.ASCII).fullmatch
_is_plain_tag = re.compile(r"[a-z][a-z\d-]*").fullmatch
_match_numbered_id = re.compile(r"([A-Za-z][A-Za-z_-]*)\d+", re.ASCII).fullmatch


@dataclass(frozen=True)
class NodeGroup:
    """The nodes that `xpath` selects, for each sample page, in document order."""

    xpath: str
    nodes_by_page: tuple[tuple[Node, ...], ...]


@lru_cache(maxsize=8192)
def _build_steps(tag: str, attributes: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
    """Return the location steps that identify an element by one stable attribute value."""
    values = dict(attributes)
    predicates = [
        f'@{name}="{values[name]}"'
        for name in (*_ROLE_ATTRIBUTES, "id")
        if _is_stable_token(values.get(name, "")) and not values[name][-1].isdigit()
    ]
    predicates += [
        f'contains(concat(" ", normalize-space(@class), " "), " {token} ")'
        for token in filter(_is_stable_token, values.get("class", "").split())
    ][:_MAX_CLASS_COUNT]
    if match := _match_numbered_id(values.get("id", "")):
        predicates.append(f'starts-with(@id, "{match[1]}")')
    return tuple(f"{tag}[{predicate}]" for predicate in predicates)


def _get_steps(node: Node) -> tuple[str, ...]:
    return _build_steps(node.tag, tuple(node.element.items()))


def _iter_xpaths(node: Node) -> Iterator[str]:
    """Yield the paths to `node`: by its own attributes, and from an identifiable ancestor."""
    own_steps = _get_steps(node)
    yield from (f"//{step}" for step in own_steps)
    ancestors: list[Node] = []
    for ancestor in islice(node.iter_ancestors(_MAX_PATH_LENGTH + 1), 1, None):
        if not _is_plain_tag(ancestor.tag):
            break
        ancestors.insert(0, ancestor)
        if _get_steps(ancestor):
            break
    if not ancestors:
        return
    anchor, *inner_nodes = ancestors
    path = "".join(f"/{inner.tag}" for inner in inner_nodes)
    paths = [f"{path}/{step}" for step in own_steps or (node.tag,)]
    # Without attributes, only a position tells one table cell or paragraph from the next.
    if not own_steps:
        paths.append(f"{path}/{node.tag}{_build_position_predicate(node)}")
    if inner_nodes:
        path += _build_position_predicate(inner_nodes[-1])
        paths += [f"{path}/{step}" for step in own_steps or (node.tag,)]
    yield from (f"//{step}{path}" for step in _get_steps(anchor) or (anchor.tag,) for path in paths)


def _build_position_predicate(node: Node) -> str:
    """Return the position of `node` among its siblings with the same tag, or "" if it is large."""
    siblings = node.element.itersiblings(node.tag, preceding=True)
    count = len(list(islice(siblings, _MAX_PATH_LENGTH)))
    return f"[{count + 1}]" if count < _MAX_PATH_LENGTH else ""


def group_nodes(pages: Sequence[IndexedPage], min_length: int = 0) -> list[NodeGroup]:
    """Return the distinct groups of the nodes of `pages` with at least `min_length` characters."""
    members: dict[str, list[list[Node]]] = defaultdict(lambda: [[] for _ in pages])
    for page_index, page in enumerate(pages):
        for node in page.nodes:
            has_value = node.text_length or node.tag == "time" or "title" in node.element.attrib
            if has_value and node.text_length >= min_length and _is_plain_tag(node.tag):
                for xpath in dict.fromkeys(_iter_xpaths(node)):
                    members[xpath][page_index].append(node)
    xpaths: dict[tuple[tuple[Node, ...], ...], str] = {}
    for xpath in sorted(members, key=lambda xpath: (xpath.count("/"), xpath.count("["))):
        xpaths.setdefault(tuple(map(tuple, members[xpath])), xpath)
    return [NodeGroup(xpath, nodes_by_page) for nodes_by_page, xpath in xpaths.items()]


def compute_fraction(nodes: Sequence[Node], predicate: Callable[[Node], object]) -> float:
    """Return the fraction of `nodes` for which `predicate` is true."""
    return sum(1 for node in nodes if predicate(node)) / max(1, len(nodes))


def select_group(xpath: str, pages: Sequence[IndexedPage]) -> NodeGroup:
    """Return all that `xpath` selects in `pages`, which can exceed the nodes that proposed it."""
    nodes_by_page = (map(page.get_node, page.document.select(xpath)) for page in pages)
    return NodeGroup(xpath, tuple(tuple(filter(None, nodes)) for nodes in nodes_by_page))
