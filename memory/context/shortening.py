"""Making a turn fit by leaving out the middle of its long messages, visibly."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace

from memory.values import Message, TurnRecord


def shorten(turn: TurnRecord, room: int, cost: Callable[[TurnRecord], int]) -> TurnRecord | None:
    """Return as much of the turn as costs at most `room`, or None if not even a stub does."""
    if cost(turn) <= room:
        return turn

    def within(characters: int) -> TurnRecord:
        return replace(turn, messages=tuple(_cut(each, characters) for each in turn.messages))

    longest = max(len(message.content) for message in turn.messages)
    fitting = bisect_right(range(longest), room, key=lambda characters: cost(within(characters)))
    if fitting:
        return within(fitting - 1)
    if len(turn.messages) > 2:
        first, *middle, last = turn.messages
        notice = f"[… {len(middle)} messages left out …]\n"
        ends = (first, replace(last, content=notice + last.content))
        return shorten(replace(turn, messages=ends), room, cost)
    return None


def _cut(message: Message, characters: int) -> Message:
    text = message.content
    tail = characters // 3
    notice = f" [… {len(text) - characters:,} characters left out …] "
    if characters + len(notice) >= len(text):
        return message
    return replace(message, content=text[: characters - tail] + notice + text[len(text) - tail :])
