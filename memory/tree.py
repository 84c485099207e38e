"""Reading a history as its window, its segments and the turns that neither covers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from memory.grid import FAN_OUT, Cell, cell_of, tile
from memory.models import History, Segment, Turn
from memory.models.segments import in_cells
from memory.values import SegmentRecord, Sources, TurnRecord

_FIRST_PAGE_TURNS = 64
PAST_EVERY_TURN = 2**62


@dataclass(frozen=True)
class Tiling:
    """How a history stands at one moment. Each list is oldest first."""

    window_start: int
    segments: list[SegmentRecord]
    #: The turn numbers before the window that no segment covers.
    gaps: list[range]
    #: If set, the history is read as it stood before the turn with this number.
    before_number: int | None = None


def window_start(history: History, before_number: int | None = None) -> int:
    """Return the number of the window's oldest turn, or 0 while the window isn't full."""
    keep = settings.LONGTHREAD_KEEP_TURNS
    turns = _newest_first(history.pk, range(_stop(before_number)))
    return next(iter(turns.values_list("number", flat=True)[keep - 1 : keep]), 0)


def read_tiling(history: History, before_number: int | None = None) -> Tiling:
    """Read only the segments that a context would use: a query a level, in a whole tree."""
    start = window_start(history, before_number)
    return Tiling(start, *tile(start, partial(_segments, history.pk)), before_number)


def read_window(history: History, tiling: Tiling) -> list[TurnRecord]:
    turns = _newest_first(history.pk, range(tiling.window_start, _stop(tiling.before_number)))
    return [turn.record() for turn in reversed(turns)]


def read_uncovered(history: History, tiling: Tiling) -> Iterator[TurnRecord]:
    """Yield the turns in the gaps, newest first, reading little more than the caller takes."""
    for gap in reversed(tiling.gaps):
        page_turns = _FIRST_PAGE_TURNS
        while gap:
            page = list(_newest_first(history.pk, gap)[:page_turns])
            yield from (turn.record() for turn in page)
            if len(page) < page_turns:
                break
            gap = range(gap.start, page[-1].number)
            page_turns *= 4


def read_sources(history: History, cell: Cell) -> Sources:
    """Return what the segment at `cell` is written from: its turns, or the segments below it."""
    if cell.level == 1:
        return [turn.record() for turn in history.turns.among(cell.numbers).order_by("number")]
    children = history.segments.filter(in_cells(cell.children)).order_by("index")
    return [segment.record() for segment in children]


class Beneath:
    """Gives the pieces under one history's segments, in few queries if they are neighbors."""

    def __init__(self, history: History) -> None:
        self._history_id = history.pk
        self._pages: dict[Cell, Sources] = {}

    def __call__(self, segment: SegmentRecord) -> Sources:
        """Return them oldest first, or none unless they stand for all of the segment's turns."""
        cell = cell_of(segment)
        if cell.parent not in self._pages:
            self._pages[cell.parent] = self._read_page(cell.parent)
        page: Sequence[Any] = self._pages[cell.parent]
        if cell.level == 1:
            under = [turn for turn in page if turn.number in cell.numbers]
            return under if len(under) == segment.covered else []
        under = [child for child in page if cell_of(child).parent == cell]
        return under if sum(child.covered for child in under) == segment.covered else []

    def _read_page(self, parent: Cell) -> Sources:
        places = range(parent.position * FAN_OUT**2, (parent.position + 1) * FAN_OUT**2)
        if parent.level == 2:
            return [turn.record() for turn in reversed(_newest_first(self._history_id, places))]
        return _segments(self._history_id, parent.level - 2, places)


def _stop(before_number: int | None) -> int:
    return PAST_EVERY_TURN if before_number is None else before_number


def _newest_first(history_id: int, numbers: range) -> QuerySet[Turn]:
    return Turn.objects.filter(history=history_id).among(numbers).order_by("-number")


def _segments(history_id: int, level: int, indexes: range) -> list[SegmentRecord]:
    row = Segment.objects.filter(history=history_id, level=level).order_by("index")
    return [one.record() for one in row.filter(index__gte=indexes.start, index__lt=indexes.stop)]
