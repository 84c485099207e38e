"""Making a piece fit by leaving out the middle of its long texts, visibly."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from memory.context.pieces import Cost
from memory.text.fences import closing_at, code_blocks, off_the_fence, reopening_at
from memory.values import NoteRecord, SegmentRecord, TurnRecord

#: Enough of a message to say what it was about.
_BRIEF_CHARACTERS = 400

_P = TypeVar("_P", bound=TurnRecord | SegmentRecord | NoteRecord)


def brief(turn: TurnRecord, *, spare_last: bool = False) -> TurnRecord:
    """Return the turn with only the ends of its messages, or of all but the last."""
    return _within(_first_and_last(turn), _BRIEF_CHARACTERS, spare_last=spare_last)


def shorten(piece: _P, room: int, cost: Cost) -> _P | None:
    """Return as much of the piece as costs at most `room`, or None if not even a stub does."""
    if cost(piece) <= room:
        return piece

    def longest(whole: _P, least: int = 0, *, spare_last: bool = False) -> _P | None:
        return _longest_that_fits(
            lambda characters: _within(whole, characters, spare_last=spare_last),
            range(least, len(whole.text)),
            room,
            cost,
        )

    if not isinstance(piece, TurnRecord):
        return longest(piece)
    # The last message is what the next one is about: a file as it was handed back, say.
    return (
        longest(piece, _BRIEF_CHARACTERS, spare_last=True)
        or longest(piece)
        or longest(_first_and_last(piece))
    )


def _longest_that_fits(
    within: Callable[[int], _P], sizes: range, room: int, cost: Cost
) -> _P | None:
    if not sizes or cost(within(sizes[0])) > room:
        return None
    fitting = bisect_right(sizes, room, lo=1, key=lambda size: cost(within(size)))
    return within(sizes[fitting - 1])


def _first_and_last(piece: _P) -> _P:
    if not isinstance(piece, TurnRecord) or len(piece.messages) <= 2:
        return piece
    first, *middle, last = piece.messages
    notice = f"[… {len(middle)} messages left out …]\n"
    return replace(piece, messages=(first, replace(last, content=notice + last.content)))


def _within(piece: _P, characters: int, *, spare_last: bool) -> _P:
    if not isinstance(piece, TurnRecord):
        return replace(piece, text=_cut(piece.text, characters))
    spared = len(piece.messages) - spare_last
    cut = (
        replace(each, content=_cut(each.content, characters)) for each in piece.messages[:spared]
    )
    return replace(piece, messages=(*cut, *piece.messages[spared:]))


def _cut(text: str, characters: int) -> str:
    if characters >= len(text):
        return text
    head = off_the_fence(text, characters - characters // 3)
    tail = off_the_fence(text, len(text) - characters // 3)
    blocks = code_blocks(text)
    notice = f" [… {tail - head:,} characters left out …] "
    gap = closing_at(blocks, head) + notice + reopening_at(blocks, tail)
    if text.startswith(("```", "~~~"), tail):
        gap += "\n"
    return text[:head] + gap + text[tail:] if len(gap) < tail - head else text
