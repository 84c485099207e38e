"""Working out from a history's data what there is to write. There is no queue to drift."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import F

from memory.grid import FAN_OUT, Cell, cell_of, due_cells, unblocked
from memory.models import Failure, History
from memory.tree import read_tiling


@dataclass(frozen=True)
class Plan:
    #: Oldest first, and each cell after its children.
    due: list[Cell]
    failures: dict[Cell, Failure]
    #: The due cells that have an extract meanwhile. Those above them don't wait for these.
    stand_ins: Collection[Cell] = ()

    def writable(self, held: Collection[Cell]) -> Iterator[Cell]:
        """Yield the due cells that are neither held nor waiting for one that is."""
        due = (cell for cell in self.due if not (cell in self.stand_ins and cell in held))
        return unblocked(due, held)

    def resting(self, now: datetime) -> set[Cell]:
        """Return the cells that have failed and whose next try is after `now`."""
        return {cell for cell, failure in self.failures.items() if failure.retry_at > now}

    def next_try(self, now: datetime) -> datetime | None:
        """Return when there is next something to write: `now`, later, or None for never."""
        if any(self.writable(self.resting(now))):
            return now
        retries = [failure.retry_at for failure in self.failures.values()]
        return min((moment for moment in retries if moment > now), default=None)

    def first_unsettled(self) -> Cell | None:
        """Return the oldest cell that is neither parked nor waiting for a parked one."""
        parked = {cell for cell, failure in self.failures.items() if failure.parked}
        return next(self.writable(parked), None)


def read_plan(history: History) -> Plan:
    if history.deferred:
        return Plan([], {})
    tiling = read_tiling(history)
    positions = history.turns.values_list(F("number") / FAN_OUT, flat=True).distinct()
    stale = history.segments.filter(stale=True).values_list("level", "index", "stand_in")
    due = due_cells(
        tiling.window_start,
        tiles=map(cell_of, tiling.segments),
        bare=[
            Cell(1, position)
            for gap in tiling.gaps
            for position in positions.filter(number__gte=gap.start, number__lt=gap.stop)
        ],
        stale=[Cell(level, index) for level, index, _ in stale],
    )
    failures = {failure.cell: failure for failure in history.failures.all()}
    stand_ins = {Cell(level, index) for level, index, stand_in in stale if stand_in}
    return Plan(due, {cell: failures[cell] for cell in due if cell in failures}, stand_ins)


def offset_that_made_due(history: History, cell: Cell) -> int:
    """Return the offset of the turn that pushed the window past a due cell."""
    later = history.turns.filter(number__gte=cell.numbers.stop).order_by("number")
    return later.values_list("offset", flat=True)[settings.LONGTHREAD_KEEP_TURNS - 1]
