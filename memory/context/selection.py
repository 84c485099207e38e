"""Deciding what fits a budget. Pure functions: the caller says what things cost."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from memory.context import shares
from memory.context.shortening import shorten
from memory.grid import cell_of
from memory.values import NoteRecord, RecalledPassage, SegmentRecord, TurnRecord

Piece = TurnRecord | SegmentRecord | NoteRecord | RecalledPassage
Cost = Callable[[Piece], int]
#: Given the number of the oldest turn that is already there, and the room, finds passages.
Recall = Callable[[int, int], list[RecalledPassage]]

_P = TypeVar("_P", bound=Piece)


@dataclass(frozen=True)
class Material:
    """All that could go into a context. With no budget, it stands for each turn exactly once."""

    #: Oldest first.
    segments: Sequence[SegmentRecord]
    window: Sequence[TurnRecord]
    #: Newest first, and read only as far as there is room.
    uncovered: Iterable[TurnRecord]
    #: Most wanted first.
    pins: Sequence[NoteRecord] = ()
    notes: Sequence[NoteRecord] = ()


@dataclass(frozen=True)
class Context:
    """What was chosen. Each list is oldest first."""

    segments: list[SegmentRecord]
    #: The window, after any older turns that no segment covers yet.
    turns: list[TurnRecord]
    #: Whether a segment, a turn or a part of one was left out for want of room.
    truncated: bool
    pins: list[NoteRecord] = field(default_factory=list)
    notes: list[NoteRecord] = field(default_factory=list)
    recalled: list[RecalledPassage] = field(default_factory=list)
    #: Whether the newest turn had its middle left out.
    shortened: bool = False
    #: The segments that `share_out` had no room for.
    cut_segments: list[SegmentRecord] = field(default_factory=list)

    @property
    def pieces(self) -> list[Piece]:
        """Everything, in the order of the memory message: from stable to volatile."""
        timeline: list[SegmentRecord | TurnRecord] = [*self.segments, *self.turns]
        return [*self.pins, *self.notes, *sorted(timeline, key=_first_number), *self.recalled]


def _first_number(piece: SegmentRecord | TurnRecord) -> int:
    return piece.number if isinstance(piece, TurnRecord) else cell_of(piece).numbers.start


class _Purse:
    """The room that is left."""

    def __init__(self, room: int, cost: Cost) -> None:
        self.room = self.left = max(room, 0)
        self.cost = cost

    def allowance(self, share: float) -> int:
        return min(self.left, int(self.room * share))

    def take_run(self, pieces: Iterable[_P], limit: int) -> tuple[list[_P], bool]:
        """Take pieces up to the first that doesn't fit `limit`, and say whether all did."""
        taken: list[_P] = []
        for piece in pieces:
            price = self.cost(piece)
            if price > limit:
                return taken, False
            limit -= price
            self.left -= price
            taken.append(piece)
        return taken, True

    def take_any(self, pieces: Iterable[_P], limit: int) -> list[_P]:
        """Take each piece that still fits `limit`, passing over those that don't."""
        floor = self.left - limit
        return [piece for piece in pieces if self.take_run([piece], self.left - floor)[1]]

    def take_window(self, window: Sequence[TurnRecord], limit: int) -> list[TurnRecord]:
        """Take the newest turns, newest first. The very newest is shortened if it must be."""
        taken, _ = self.take_run(reversed(window), limit)
        if taken or not window:
            return taken
        shortened = shorten(window[-1], limit, self.cost)
        return self.take_run([shortened] if shortened else [], limit)[0]

    def give_back(self, pieces: Iterable[Piece]) -> None:
        self.left += sum(map(self.cost, pieces))


def newest_that_fit(material: Material, room: int, cost: Cost) -> Context:
    """Keep whole segments and turns, from the newest back to the first that doesn't fit."""
    newest_first: Iterable[SegmentRecord | TurnRecord] = heapq.merge(
        reversed(material.window),
        material.uncovered,
        reversed(material.segments),
        key=_first_number,
        reverse=True,
    )
    taken, whole = _Purse(room, cost).take_run(newest_first, room)
    taken.reverse()
    return Context(
        segments=[piece for piece in taken if isinstance(piece, SegmentRecord)],
        turns=[piece for piece in taken if isinstance(piece, TurnRecord)],
        truncated=not whole,
    )


def share_out(material: Material, room: int, cost: Cost, recall: Recall) -> Context:
    """Give each part its share, and then hand what is left to the window, segments and turns."""
    purse = _Purse(room, cost)
    pins = purse.take_any(material.pins, purse.allowance(shares.PINS))
    window = purse.take_window(material.window, purse.allowance(shares.WINDOW))
    segments, _ = purse.take_run(reversed(material.segments), purse.allowance(shares.SEGMENTS))
    notes = purse.take_any(material.notes, purse.allowance(shares.NOTES))
    oldest_present = window[-1].number if window else 0
    recalled = purse.take_any(recall(oldest_present, purse.left), purse.left)

    purse.give_back(window)
    turns = purse.take_window(material.window, purse.left)
    shortened = bool(turns) and turns[0] != material.window[-1]
    whole_window = len(turns) == len(material.window) and not shortened
    purse.give_back(segments)
    segments, all_segments = purse.take_run(reversed(material.segments), purse.left)
    all_turns = False
    if whole_window:
        older, all_turns = purse.take_run(material.uncovered, purse.left)
        turns += older

    present = {turn.offset for turn in turns}
    return Context(
        segments=segments[::-1],
        turns=turns[::-1],
        truncated=not (all_segments and all_turns),
        pins=pins,
        notes=sorted(notes, key=lambda note: note.turn_number or 0),
        recalled=[passage for passage in recalled if passage.offset not in present],
        shortened=shortened,
        cut_segments=list(material.segments[: len(material.segments) - len(segments)]),
    )
