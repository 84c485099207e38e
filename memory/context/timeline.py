"""The timeline: summaries and turns that stand for each turn once. Pure functions.

It starts from the coarsest tiling. With room to spare that is refined, and with too little it is
squeezed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from memory.context import shares
from memory.context.cuts import brief, shorten
from memory.context.pieces import Cost, Entry, Purse, first_number
from memory.grid import FAN_OUT
from memory.values import SegmentRecord, TurnRecord

#: Gives the pieces under a segment, oldest first, or none if they can't stand for it.
Opener = Callable[[SegmentRecord], Sequence[Entry]]


@dataclass(frozen=True)
class Coarse:
    """The tiling with the fewest pieces."""

    #: Oldest first.
    segments: Sequence[SegmentRecord]
    window: Sequence[TurnRecord]
    #: Gives the turns that neither covers, newest first. They are read only as far as needed.
    uncovered: Callable[[], Iterator[TurnRecord]]

    def within(self, room: int, cost: Cost) -> list[Entry] | None:
        """Return all of it, oldest first, if that costs at most `room`."""
        entries: Iterable[Entry] = chain(self.window, self.segments, self.uncovered())
        taken, whole = Purse(room, cost).take_run(entries, room)
        return sorted(taken, key=first_number) if whole else None


@dataclass(frozen=True)
class Timeline:
    #: Oldest first.
    entries: list[Entry]
    #: The first numbers of the entries that had their middle left out.
    shortened: frozenset[int] = frozenset()
    cut_segments: list[SegmentRecord] = field(default_factory=list)
    #: Whether an entry, or a part of one, was left out for want of room.
    truncated: bool = False
    squeezed: bool = False

    @property
    def turns(self) -> list[TurnRecord]:
        return [entry for entry in self.entries if isinstance(entry, TurnRecord)]

    @property
    def whole_turns(self) -> set[int]:
        return {turn.number for turn in self.turns} - self.shortened

    @property
    def segments(self) -> list[SegmentRecord]:
        return [entry for entry in self.entries if isinstance(entry, SegmentRecord)]


def refine(coarse: Sequence[Entry], room: int, cost: Cost, open_up: Opener) -> Timeline:
    """Replace the newest summary by the pieces under it, for as long as they fit `room`.

    It stops at the first that doesn't fit. Going on to older ones would use a few more tokens,
    but then nearly every new turn would change the beginning, which providers cache.
    """
    left = room - sum(map(cost, coarse))
    closed, newest_first = list(coarse), []
    large: dict[int, TurnRecord] = {}

    def capped(entry: Entry) -> Entry:
        most = int(room * shares.OPENED_TURN)
        return (shorten(entry, most, cost) if isinstance(entry, TurnRecord) else None) or entry

    while closed and left >= 0:
        if isinstance(closed[-1], TurnRecord):
            newest_first.append(closed.pop())
            continue
        under = open_up(closed[-1])
        forms = list(map(capped, under))
        price = sum(map(cost, forms)) - cost(closed[-1])
        if not under or price > left:
            break
        left -= price
        closed[-1:] = forms
        large |= {
            one.number: one for one in under if isinstance(one, TurnRecord) and one not in forms
        }

    for position, entry in enumerate([] if closed else newest_first):
        if whole := large.get(first_number(entry)):
            if (left := left - cost(whole) + cost(entry)) < 0:
                break
            newest_first[position] = large.pop(whole.number)
    return Timeline([*closed, *reversed(newest_first)], frozenset(large), truncated=bool(large))


def squeeze(coarse: Coarse, room: int, older_room: int, cost: Cost) -> Timeline:
    """Fill `room` with a tiling that doesn't fit. What precedes the window is sure of `older_room`.

    Each turn first gets its ends in, so that a large one shuts out nothing behind it. Turns and
    segments that are left out altogether are the oldest of their kind.
    """
    draft = _Draft(room, cost)
    window, segments = coarse.window[::-1], coarse.segments[::-1]
    uncovered = coarse.uncovered()
    batch = list(islice(uncovered, FAN_OUT))

    if draft.reserve(window, room // 4):
        draft.reserve(batch, older_room // 2)
    if draft.reserve(segments[:1], room // 3):
        draft.reserve(segments[1:], older_room - draft.spent_on(*batch, *segments[:1]))
    all_turns = draft.add_turns(window)
    draft.lengthen(draft.left // 2)
    all_turns = all_turns and all(map(draft.add, batch))
    all_segments = all(map(draft.add, segments))
    while all_turns and batch:
        all_turns = draft.add_turns(batch)
        batch = list(islice(uncovered, FAN_OUT))
    draft.lengthen(draft.left)

    shortened = frozenset(map(first_number, draft.shortened))
    return Timeline(
        [draft.forms[key] for key in sorted(draft.forms)],
        shortened,
        [one for one in coarse.segments if first_number(one) not in draft.forms],
        truncated=bool(shortened) or not (all_turns and all_segments),
        squeezed=True,
    )


class _Draft:
    """A timeline in the making. An entry is in it in one form at most, and forms only grow."""

    def __init__(self, room: int, cost: Cost) -> None:
        self.left = max(room, 0)
        self._cost = cost
        self.forms: dict[int, Entry] = {}
        self._wholes: dict[int, Entry] = {}

    @property
    def shortened(self) -> list[Entry]:
        """The entries that are there in part, as they would be whole, newest first."""
        newest_first = sorted(self._wholes.items(), reverse=True)
        return [whole for key, whole in newest_first if self.forms[key] != whole]

    def spent_on(self, *entries: Entry) -> int:
        forms = (self.forms.get(first_number(entry)) for entry in entries)
        return sum(self._cost(form) for form in forms if form)

    def put(self, whole: Entry, form: Entry | None, limit: int) -> bool:
        if form is None or (price := self._cost(form) - self.spent_on(whole)) > limit:
            return False
        self.left -= price
        self.forms[first_number(whole)], self._wholes[first_number(whole)] = form, whole
        return True

    def reserve(self, entries: Iterable[Entry], limit: int) -> bool:
        """Put in the least form of each entry while they fit `limit`, and say whether all did."""
        floor = max(self.left - limit, 0)
        return all(self.put(entry, _least(entry), self.left - floor) for entry in entries)

    def add(self, entry: Entry) -> bool:
        """See that something of the entry is there, if need be with all the room that is left."""
        return (
            first_number(entry) in self.forms
            or self.put(entry, _least(entry), self.left)
            or self.put(entry, shorten(entry, self.left, self._cost), self.left)
        )

    def add_turns(self, turns: Iterable[TurnRecord]) -> bool:
        """Make each turn whole, or at least its last message, passing over those that don't fit."""
        return all(
            self.put(turn, turn, self.left)
            or self.put(turn, brief(turn, spare_last=True), self.left)
            or self.add(turn)
            for turn in turns
        )

    def lengthen(self, limit: int) -> None:
        """Spend up to `limit` on what has been shortened, newest first."""
        floor = self.left - limit
        for whole in self.shortened:
            limit = self.left - floor
            longer = shorten(whole, self.spent_on(whole) + limit, self._cost)
            if longer and self._cost(longer) >= self.spent_on(whole):
                self.put(whole, longer, limit)
            if longer != whole:
                return


def _least(entry: Entry) -> Entry:
    return brief(entry) if isinstance(entry, TurnRecord) else entry
