"""Reading a history as its window, its segments and the turns that neither covers."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.conf import settings
from django.db.models import QuerySet

from memory.grid import Cell, tile
from memory.models import History, Turn
from memory.models.segments import in_cells
from memory.values import SegmentRecord, Sources, TurnRecord

_FIRST_PAGE_TURNS = 64


@dataclass(frozen=True)
class Tiling:
    """How a history stands at one moment. Each list is oldest first."""

    window_start: int
    segments: list[SegmentRecord]
    #: The turn numbers before the window that no segment covers.
    gaps: list[range]
    #: If set, the history is read as it stood before the turn with this number.
    before_number: int | None = None


def _turns_before(history: History, number: int | None) -> QuerySet[Turn]:
    return history.turns.all() if number is None else history.turns.filter(number__lt=number)


def window_start(history: History, before_number: int | None = None) -> int:
    """Return the number of the window's oldest turn, or 0 while the window isn't full."""
    keep = settings.LONGTHREAD_KEEP_TURNS
    newest_first = _turns_before(history, before_number).order_by("-number")
    numbers = newest_first.values_list("number", flat=True)
    return next(iter(numbers[keep - 1 : keep]), 0)


def read_tiling(history: History, before_number: int | None = None) -> Tiling:
    """Read only the segments that a context would use: a query a level, in a whole tree."""

    def find(level: int, indexes: range) -> list[SegmentRecord]:
        found = history.segments.filter(
            level=level, index__gte=indexes.start, index__lt=indexes.stop
        )
        return [segment.record() for segment in found.order_by("index")]

    start = window_start(history, before_number)
    return Tiling(start, *tile(start, find), before_number)


def read_window(history: History, tiling: Tiling) -> list[TurnRecord]:
    turns = _turns_before(history, tiling.before_number).filter(number__gte=tiling.window_start)
    return [turn.record() for turn in turns.order_by("number")]


def read_uncovered(history: History, tiling: Tiling) -> Iterator[TurnRecord]:
    """Yield the turns in the gaps, newest first, reading little more than the caller takes."""
    for gap in reversed(tiling.gaps):
        page_turns = _FIRST_PAGE_TURNS
        while gap:
            page = list(history.turns.among(gap).order_by("-number")[:page_turns])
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
