"""The hierarchy as a chart with one row for each good cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

from clustering.results import Branch

# The picture is 100 wide, and a row is 1 high. The root stands near the left edge.
_LEFT, _RIGHT = 2.0, 100.0
_MIN_WEDGE_WIDTH = 6.0  # so that a cluster of identical pages still shows


@dataclass
class Row:
    cluster: str | None  # None for neighbouring pages in no cluster
    size: int
    x: float  # where its wedge begins: the further left, the more its pages differ
    y: float


@dataclass(frozen=True)
class Dendrogram:
    rows: list[Row]
    lines: str  # an SVG path


def build_dendrogram(outline: Sequence[Branch]) -> Dendrogram:
    """Return the rows and connecting lines of `outline`."""
    if not outline:
        return Dendrogram([], "")
    children = _list_children_above_clusters(outline)
    max_height = max(branch.height for branch in outline) or 1.0
    rows: list[Row] = []
    order: list[int] = []
    x: dict[int | None, float] = {None: 0.0}
    y: dict[int, float] = {}
    stack = [0]
    while stack:
        order.append(node := stack.pop())
        branch = outline[node]
        x[node] = min(
            _RIGHT - (_RIGHT - _LEFT) * branch.height / max_height, _RIGHT - _MIN_WEDGE_WIDTH
        )
        x[node] = max(x[node], x[branch.parent])
        if children[node]:
            stack += sorted(children[node], key=lambda child: outline[child].size)
            continue
        if rows and rows[-1].cluster == branch.cluster:
            rows[-1].size += branch.size
        else:
            rows.append(Row(branch.cluster, branch.size, x[node], len(rows) + 0.5))
        if branch.cluster is None:
            x[node] = _RIGHT
        y[node] = rows[-1].y
    lines = []
    for node in reversed(order):
        if child_ys := [y[child] for child in children[node]]:
            y[node] = (min(child_ys) + max(child_ys)) / 2
            lines.append(f"M{x[node]:.1f} {min(child_ys):.2f}V{max(child_ys):.2f}")
        lines.append(f"M{x[outline[node].parent]:.1f} {y[node]:.2f}H{x[node]:.1f}")
    return Dendrogram(rows, "".join(lines))


def _list_children_above_clusters(outline: Sequence[Branch]) -> list[list[int]]:
    """Return each node's children if a good cluster is below it. Other nodes become rows."""
    ancestors: set[int] = set()
    for branch in outline:
        ancestor = branch.parent if branch.cluster else None
        while ancestor is not None and ancestor not in ancestors:
            ancestors.add(ancestor)
            ancestor = outline[ancestor].parent
    children: list[list[int]] = [[] for _ in outline]
    for node, branch in enumerate(outline):
        if branch.parent in ancestors and not outline[branch.parent].cluster:
            children[branch.parent].append(node)
    return children
