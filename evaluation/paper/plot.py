"""Plot WScore by level as SVG: a panel for each k and l, and a line for each weight."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from math import ceil, log10

from jinja2 import Environment, StrictUndefined

from evaluation.paper.measures import Level
from evaluation.paper.representations import Representation

_WIDTH, _HEIGHT = 190, 150  # of a panel, in pixels


@dataclass(frozen=True)
class _Line:
    representation: Representation
    points: str
    best: float


def plot_levels(title: str, levels: Mapping[Representation, Sequence[Level]]) -> str:
    """Return an SVG plot of `levels`, with the cluster count on a logarithmic axis."""
    max_cluster_count = max(level.cluster_count for curve in levels.values() for level in curve)
    decades = max(log10(max_cluster_count), 1)
    panels: dict[tuple[int | str, int], list[_Line]] = {}
    for representation, curve in levels.items():
        line = _Line(
            representation, _format_points(curve, decades), max(level.wscore for level in curve)
        )
        panels.setdefault((representation.k, representation.basis.l), []).append(line)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    template = files(__package__).joinpath("plot.svg.jinja").read_text("utf-8")
    return environment.from_string(template).render(
        title=title,
        panels=panels,
        ks=sorted({k for k, _ in panels}, key=float),
        ls=sorted({l for _, l in panels}),
        weights=list(dict.fromkeys(representation.weight for representation in levels)),
        ticks={10**power: _WIDTH * power / decades for power in range(ceil(decades + 1e-9))},
        width=_WIDTH,
        height=_HEIGHT,
    )


def _format_points(curve: Sequence[Level], decades: float) -> str:
    """Return the best level of `curve` at each pixel, which bounds the file size."""
    best: dict[int, float] = {}
    for level in curve:
        x = round(_WIDTH * log10(level.cluster_count) / decades)
        best[x] = max(best.get(x, 0.0), level.wscore)
    return " ".join(f"{x},{_HEIGHT * (1 - wscore):.0f}" for x, wscore in best.items())
