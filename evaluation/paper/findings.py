"""Summarize the output of `pagekin evaluate --format json` over sites, as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, median
from typing import Any, TypeAlias

from evaluation.paper.representations import TABLE_1

SiteRows: TypeAlias = Sequence[Mapping[str, Any]]

_AXES = ("k", "l", "attr", "weight")
# Each claim is about one axis. Its values are compared with the first, with all else the same.
_CLAIMS: dict[str, tuple[object, ...]] = {
    "l": (0, 1, 2),
    "k": (0, 1, 2, 3, "inf"),
    "weight": ("bool", "cnt", "tfidf"),  # by cosine, freq is cnt
    "attr": (False, True),
}
_TIE_TOLERANCE = 0.001  # a smaller difference of WScore is neither better nor worse


def format_table_1(sites: Sequence[SiteRows]) -> str:
    """Return the means over `sites` beside the paper's figures. Dimensions are medians."""
    published = [(f"{result.wscore:.3f}", result.dimensions) for result in TABLE_1.values()]
    lines = []
    for rows, paper in zip(zip(*sites, strict=True), [*published, ("", "")], strict=True):
        names = [_format_value(rows[0][axis]) for axis in _AXES]
        names[-1] = names[-1] or "default method"
        figures = [_format_mean(rows, name) for name in ("wscore", "level_wscore", "entropy")]
        lines.append([*names, paper[0], *figures, paper[1], _format_dimensions(rows)])
    header = ("paper's WScore", "WScore", "best level", "entropy", "paper's dimensions")
    default = [rows[-1] for rows in sites]
    wscore, entropy, ari = (
        _format_mean(default, f"selection_{n}") for n in ("wscore", "entropy", "ari")
    )
    return (
        f"{_format_markdown_table((*_AXES, *header, 'dimensions'), lines)}\n\n"
        f"Selection without labels: WScore {wscore}, entropy {entropy}, ARI {ari}."
    )


def format_claims(sites: Sequence[SiteRows]) -> str:
    """Return for each axis value its means over `sites`, and how often it beats the first."""
    rows = [{**row, "site": number} for number, site in enumerate(sites) for row in site]
    rows = [row for row in rows if row["weight"] in _CLAIMS["weight"]]
    lines = []
    for axis, values in _CLAIMS.items():
        others = ["site", *(other for other in _AXES if other != axis)]
        ordered = sorted(rows, key=lambda row: [str(row[other]) for other in others])
        rows_by_value = {value: [row for row in ordered if row[axis] == value] for value in values}
        for value, value_rows in rows_by_value.items():
            gains = [
                row["level_wscore"] - baseline["level_wscore"]
                for row, baseline in zip(value_rows, rows_by_value[values[0]], strict=True)
            ]
            fractions = [
                f"{fmean(sign * gain > _TIE_TOLERANCE for gain in gains):.0%}" for sign in (1, -1)
            ]
            lines.append(
                [
                    f"{axis} = {_format_value(value)}",
                    _format_mean(value_rows, "level_wscore"),
                    *(("", "") if value == values[0] else fractions),
                    _format_mean(value_rows, "wscore"),
                    _format_dimensions(value_rows),
                ]
            )
    return _format_markdown_table(
        ("value", "best level", "better", "worse", "WScore", "dimensions"), lines
    )


def _format_value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


def _format_mean(rows: SiteRows, measure: str) -> str:
    return f"{fmean(row[measure] for row in rows):.3f}"


def _format_dimensions(rows: SiteRows) -> str:
    return f"{median(row['dimensions'] for row in rows):,.0f}"


def _format_markdown_table(header: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    rows = [header, ["---"] * len(header), *lines]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)
