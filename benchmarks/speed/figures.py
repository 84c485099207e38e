"""A measured figure beside its target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import TypeVar

_Side = TypeVar("_Side")


@dataclass(frozen=True)
class Figure:
    measure: str
    #: What `value` was worked out from.
    readings: str
    value: float
    unit: str = "×"
    at_most: float | None = None
    at_least: float | None = None

    @property
    def missed(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        return too_high or (self.at_least is not None and self.value < self.at_least)

    def cells(self) -> list[str]:
        value = f"{self.value:.2f}×" if self.unit == "×" else f"{self.value:,.0f} {self.unit}"
        if not (bound := self.at_most or self.at_least):
            return [self.measure, self.readings, value, ""]
        target = f"{'≤' if self.at_most else '≥'} {bound:g} {self.unit}".replace(" ×", "×")
        verdict = "**missed**" if self.missed else "met"
        return [self.measure, self.readings, value, f"{target}, {verdict}"]


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def ratio(
    measure: str, base: Sequence[float], other: Sequence[float], at_most: float | None
) -> Figure:
    """Compare the medians of two sets of seconds."""
    readings = f"{duration(median(other))} against {duration(median(base))}"
    return Figure(measure, readings, median(other) / median(base), at_most=at_most)


def by_turns(
    sides: Sequence[_Side], rounds: int, measure: Callable[[_Side, int], float]
) -> list[list[float]]:
    """Measure each side once a round, so that other load falls on all alike.

    The order is reversed every round, and a first round that warms the caches is not counted.
    """
    readings: list[list[float]] = [[] for _ in sides]
    for number in range(rounds + 1):
        for side, values in list(zip(sides, readings, strict=True))[:: -1 if number % 2 else 1]:
            values.append(measure(side, number))
    return [values[1:] for values in readings]


def seconds_for(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began
