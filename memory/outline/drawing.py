"""Laying an outline out as shapes for templates/memory/_tree.html. Pure functions.

Across is in percent and down is in pixels, so the picture fills any width and its text keeps its
size.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from django.conf import settings

from memory.grid import FAN_OUT, Cell
from memory.outline.scale import Scale
from memory.outline.stretches import Outline, Stretch

_ROW_PIXELS = 36
_BOX_PIXELS = 30
_AXIS_PIXELS = 44
_GAP_PERCENT = 0.6
#: A character of a label, in the narrowest picture: a phone's.
_CHARACTER_PERCENT = 2.0
#: Under a narrower segment, what it was made from is drawn as stripes.
_DIVISIBLE_PERCENT = 11

#: Given a segment's cell or a turn's number, the address that it links to, or "" for none.
Link = Callable[[Cell | int], str]


@dataclass(frozen=True)
class Box:
    #: The suffixes of its CSS classes.
    looks: tuple[str, ...]
    left: float
    width: float
    top: int
    title: str = ""
    label: str = ""
    url: str = ""

    @property
    def middle(self) -> float:
        return self.left + self.width / 2

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def inset_width(self) -> float:
        """The width that is painted, which leaves a gap to each neighbor."""
        return max(self.width - _GAP_PERCENT, self.width * 0.7)

    @property
    def inset_left(self) -> float:
        return self.middle - self.inset_width / 2


@dataclass(frozen=True)
class Drawing:
    outline: Outline
    height: int
    axis_top: int
    boxes: list[Box]
    #: The names of the rows, the turn numbers along the axis, and the brackets under it.
    rows: list[Box]
    ticks: list[Box]
    brackets: list[Box]
    #: The same as text: each run of the outline, with its address.
    entries: list[tuple[Stretch, str]]

    @property
    def looks(self) -> set[str]:
        """What the legend has to explain."""
        return {look for box in self.boxes for look in box.looks}


def draw(outline: Outline, link: Link, selected: Cell | None = None) -> Drawing:
    """Return the picture of an outline that has turns, with the `selected` cell ringed."""
    pen = _Pen(outline, link)
    boxes = [box for stretch in outline.stretches for box in pen.stretch(stretch)]
    boxes += [*pen.unwritten(), *pen.future()]
    if selected and selected.level <= pen.levels and selected.numbers.stop <= outline.window_start:
        boxes.append(pen.box(("selected",), selected.numbers, selected.level))
    axis_top = pen.top(0) + _BOX_PIXELS
    entries = [(run, link(run.cell or run.numbers.start)) for run in outline.runs]
    height = axis_top + _AXIS_PIXELS
    return Drawing(
        outline, height, axis_top, boxes, pen.rows(), pen.ticks(), pen.brackets(), entries
    )


def _fitting(width: float, *labels: str) -> str:
    return next((one for one in labels if len(one) * _CHARACTER_PERCENT + 1 <= width), "")


class _Pen:
    def __init__(self, outline: Outline, link: Link) -> None:
        self.outline, self.link = outline, link
        stretches = outline.stretches
        cells = [*outline.due, *(one.cell for one in stretches if one.cell)]
        self.levels = max((cell.level for cell in cells), default=1)
        self.stop = stretches[-1].numbers.stop
        # A young chat is drawn with room for the turns that will bring its first summary.
        self.young = outline.window_start < FAN_OUT and self.stop == len(stretches)
        self.slots = settings.LONGTHREAD_KEEP_TURNS + FAN_OUT
        self.scale = Scale(stretches)

    def top(self, level: int) -> int:
        return (self.levels - level) * _ROW_PIXELS + 3

    def across(self, numbers: range) -> tuple[float, float]:
        if self.young:
            return numbers.start * 100 / self.slots, len(numbers) * 100 / self.slots
        return self.scale.across(numbers)

    def box(
        self, looks: tuple[str, ...], numbers: range, level: int, *labels: str, **more: str
    ) -> Box:
        left, width = self.across(numbers)
        return Box(looks, left, width, self.top(level), label=_fitting(width, *labels), **more)

    def stretch(self, one: Stretch) -> Iterator[Box]:
        title = f"{one.name}: {one.form}"
        if self.outline.budgeted and one.kind != "mixed" and not one.opened:
            title += ". In the next prompt" if one.sent else ". Left out for want of room"
        cut = not one.sent and one.kind != "mixed"
        looks: tuple[str, ...] = (one.kind, "cut") if cut else (one.kind,)
        if not one.cell:
            labels = [one.name, one.name.removeprefix("Turns ")] if len(one.numbers) > 1 else []
            url = self.link(one.numbers.start)
            yield self.box(looks, one.numbers, 0, *labels, title=title, url=url)
            return
        mark = "↻" if one.stale else "✎" if one.corrected else ""
        looks += ("stale",) if one.stale else ("corrected",) if one.corrected else ()
        looks += ("spare",) if one.opened else ()
        words = [f"Summary of {one.name.lower()}", one.name, one.cell.turn_range, ""]
        labels = [f"{mark} {label}".strip() for label in words]
        url = self.link(one.cell)
        yield self.box(looks, one.numbers, one.cell.level, *labels, title=title, url=url)
        yield from self.beneath(one, one.cell, title)
        for level, numbers in one.opened:
            form = f"level {level} summaries" if level else "word for word"
            title = f"Turns {numbers.start + 1:,}–{numbers.stop:,}: {form}. In the next prompt"
            url = self.link(
                Cell(level, numbers.start // FAN_OUT**level) if level else numbers.start
            )
            yield self.box(
                ("opened", "finer" if level else "verbatim"), numbers, level, title=title, url=url
            )

    def beneath(self, one: Stretch, cell: Cell, title: str) -> Iterator[Box]:
        """Draw what a segment was made from, down to the turns."""
        levels = list(range(cell.level))
        if one.opened and cell.level == 1:
            return
        if one.whole and self.across(one.numbers)[1] >= _DIVISIBLE_PERCENT:
            level = levels.pop()
            for child in cell.children:
                name = f"Turns {child.turn_range}" if level else f"Turn {child.position + 1:,}"
                kept = f"{name}: kept, and part of the summary above"
                url = self.link(child if level else child.position)
                yield self.box(("kept",), child.numbers, level, title=kept, url=url)
        for level in levels:
            yield self.box(("kept", "many"), one.numbers, level, title=title, url=self.link(cell))

    def unwritten(self) -> Iterator[Box]:
        failed = {failure.cell for failure in self.outline.failures}
        for numbers in self.outline.backlog:
            title = f"Turns {numbers.start + 1:,}–{numbers.stop:,}: summaries to be written"
            if any(cell.numbers.stop - 1 in numbers for cell in failed):
                yield self.box(("failed",), numbers, 1, "Failed", "!", title=f"{title}. Failed")
            else:
                yield self.box(("due",), numbers, 1, "To be written", title=title)
        for cell in self.outline.due:
            look, words, mark = (
                ("failed", "Failed", "!") if cell in failed else ("due", "To be written", "")
            )
            title = f"Turns {cell.turn_range}: level {cell.level} summary. {words}"
            yield self.box((look,), cell.numbers, cell.level, words, mark, title=title)

    def future(self) -> Iterator[Box]:
        if self.young:
            labels = f"Summary at turn {self.slots}", f"At turn {self.slots}"
            yield self.box(("future",), range(FAN_OUT), 1, *labels)
            for number in range(self.stop, self.slots):
                yield self.box(("future",), range(number, number + 1), 0)

    def rows(self) -> list[Box]:
        if self.young:
            return []
        return [
            Box((), 100, 0, self.top(level), f"{FAN_OUT**level:,} turns each", f"Level {level}")
            for level in range(1, self.levels + 1)
        ]

    def ticks(self) -> list[Box]:
        """Number the first and last turns, and the first of each step down, where there is room."""
        ticks: list[Box] = []
        last = range(self.stop - 1, self.stop)
        steps = groupby(self.outline.runs, lambda run: run.cell.level if run.cell else run)
        first, *later = [next(runs).numbers.start for _, runs in steps]
        wanted = [(first, False), (last.start, True), *((one, False) for one in later[::-1])]
        for number, at_end in wanted:
            label = f"{number + 1:,}"
            width = len(label) * _CHARACTER_PERCENT
            left, room = self.across(range(number, number + 1))
            left += room - width if at_end else 0
            clear = all(left >= one.right + 2 or left + width + 2 <= one.left for one in ticks)
            if clear and not (at_end and number == first):
                looks = ("end",) if at_end else ()
                ticks.append(Box(looks, left, width, 0, label=label))
        return ticks

    def brackets(self) -> list[Box]:
        names = {
            "segment": ["Summarized"],
            "waiting": ["Waiting"],
            "window": ["Window: word for word", "Window"],
            "mixed": [],
        }
        brackets = []
        for kind, alike in groupby(self.outline.stretches, lambda one: one.kind):
            run = list(alike)
            numbers = range(run[0].numbers.start, run[-1].numbers.stop)
            brackets.append(self.box((kind,), numbers, 0, *names[kind]))
        return brackets
