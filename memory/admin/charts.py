"""The geometry of a line chart, which `templates/memory/_line_chart.html` draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import floor, log10

_TICKS = 4
_MOST_TABLE_ROWS = 40


@dataclass(frozen=True)
class Line:
    name: str
    last: int
    #: In a square of 100 by 100, which the page stretches.
    points: str


@dataclass(frozen=True)
class LineChart:
    title: str
    x_name: str
    x_labels: Sequence[str]
    #: From the top down.
    y_labels: list[str]
    lines: list[Line]
    #: The chart as a table: an x label, and each line's value there.
    rows: list[tuple[str, list[int]]]


def line_chart(
    title: str, x_name: str, x_labels: Sequence[str], series: Mapping[str, Sequence[int]]
) -> LineChart:
    """Lay out up to two series. One shorter than `x_labels` stops short of the right edge."""
    step = _round_step(max((value for values in series.values() for value in values), default=0))
    width, top = max(len(x_labels) - 1, 1), step * _TICKS

    def points(values: Sequence[int]) -> str:
        return " ".join(
            f"{100 * x / width:.1f},{100 - 100 * y / top:.1f}" for x, y in enumerate(values)
        )

    rows = [(label, values) for label, *values in zip(x_labels, *series.values(), strict=False)]
    return LineChart(
        title,
        x_name,
        x_labels,
        y_labels=[_short(step * tick) for tick in range(_TICKS, -1, -1)],
        lines=[
            Line(name, values[-1] if values else 0, points(values))
            for name, values in series.items()
        ],
        rows=rows[:: -(len(rows) // _MOST_TABLE_ROWS + 1)][::-1],
    )


def _round_step(highest: int) -> int:
    least = max(highest / _TICKS, 1)
    power: int = 10 ** floor(log10(least))
    return next(power * factor for factor in (1, 2, 3, 5, 10) if power * factor >= least)


def _short(number: int) -> str:
    for unit, letter in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= unit:
            return f"{number / unit:g}{letter}"
    return str(number)
