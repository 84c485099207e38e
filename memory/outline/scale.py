"""Where turns lie across the picture, in percent of its width. Pure functions.

The scale isn't linear: at 10,000 turns that would leave the window a third of a pixel. Each
stretch gets a least width, and what is left goes mostly to those that stand for many turns.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from memory.outline.stretches import Stretch

_WINDOW_PERCENT = 28.0
_TURN_PERCENT = 3.5
#: Waiting turns give way first, once what lies behind the window needs more than this.
_ROOMY_PERCENT = 55.0
_CROWDED_TURN_PERCENT = 1.8
_SEGMENT_PERCENT = 6.0
_RUN_PERCENT = 16.0


class Scale:
    def __init__(self, stretches: Sequence[Stretch]) -> None:
        self._spans = [one.numbers for one in stretches]
        self._widths = _widths(stretches)
        self._lefts = [0, *accumulate(self._widths)]

    def at(self, number: int) -> float:
        """Return where the turn with this number begins. Deleted turns take no room."""
        place = bisect_right(self._spans, number, key=lambda span: span.start) - 1
        if place < 0:
            return 0
        span = self._spans[place]
        return self._lefts[place] + self._widths[place] * min((number - span.start) / len(span), 1)

    def across(self, numbers: range) -> tuple[float, float]:
        """Return the left edge and the width of these turns."""
        left = self.at(numbers.start)
        return left, self.at(numbers.stop) - left


def _widths(stretches: Sequence[Stretch]) -> list[float]:
    window = sum(one.kind == "window" for one in stretches)
    older = [_least(one, _TURN_PERCENT) for one in stretches if one.kind != "window"]
    if sum(older) > _ROOMY_PERCENT:
        older = [_least(one, _CROWDED_TURN_PERCENT) for one in stretches if one.kind != "window"]
    if not older:
        return [100 / window for _ in stretches]
    squeeze = min((100 - _WINDOW_PERCENT) / sum(older), 1)
    least = [width * squeeze for width in older] + [_WINDOW_PERCENT / max(window, 1)] * window
    spare = 100 - sum(least)
    weights = [_weight(one) for one in stretches]
    total = sum(weights)
    return [width + spare * weight / total for width, weight in zip(least, weights, strict=True)]


def _least(stretch: Stretch, turn_percent: float) -> float:
    if stretch.cell:
        return _SEGMENT_PERCENT
    return turn_percent if len(stretch.numbers) == 1 else _RUN_PERCENT


def _weight(stretch: Stretch) -> float:
    if stretch.cell:
        return 12.0 * stretch.cell.level**2
    return 1 if len(stretch.numbers) == 1 else 24
