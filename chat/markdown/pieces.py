"""Cutting a text that is still being written into pieces that can be rendered apart."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from chat.markdown.fences import measure, read_fence
from chat.markdown.math import find_closer
from chat.markdown.tables import count_columns

_REOPENING_CHARACTERS = 1_000


class _Stretch(NamedTuple):
    """A line, or the lines of a fenced block or a formula, among which a blank one ends nothing."""

    start: int
    #: The lines of the fences that it leaves open, and whether they have held others.
    unclosed: tuple[int, ...] = ()
    nests: bool = False


def find_cut(text: str, most_characters: int) -> tuple[int, str]:
    """Return where the finished blocks end (0 if none has), and any lines to repeat after that.

    A block of more than `most_characters` is cut although it goes on.
    """
    lines = text[:most_characters].split("\n")
    positions = [0, *accumulate(len(line) + 1 for line in lines)]
    # An indented line may continue a list item, so only a flush one starts a block.
    starts = [
        start
        for start, _, _ in _stretches(lines)
        if start and not lines[start - 1].strip() and lines[start][:1].strip()
    ]
    if starts or len(text) <= most_characters:
        return positions[max(starts, default=0)], ""
    reopening = _reopening(lines[:-1])
    cut = positions[-2] if positions[-2] > most_characters // 2 else most_characters
    return cut, (reopening if len(reopening) <= _REOPENING_CHARACTERS else "")


def hold_open(text: str) -> str:
    """Keep an unfinished block of Markdown from being ended by a fence inside it."""
    lines = text.split("\n")
    *_, last = _stretches(lines)
    if last.nests and (fence := read_fence(lines[last.start])):
        longer = fence.marker + fence.marker[0] * 8
        lines[last.start] = lines[last.start].replace(fence.marker, longer, 1)
    return "\n".join(lines)


def _reopening(lines: list[str]) -> str:
    """Return the open fences, or the table's header, that the next line belongs under."""
    if not lines:
        return ""
    *_, last = _stretches(lines)
    if last.unclosed:
        return "".join(f"{lines[number][:100]}\n" for number in last.unclosed)
    for number in range(len(lines) - 1, 0, -1):
        if "|" not in lines[number]:
            break
        if count_columns(lines[number]):
            return f"{lines[number - 1]}\n{lines[number]}\n"
    return ""


def _stretches(lines: list[str]) -> Iterator[_Stretch]:
    number = 0
    while number < len(lines):
        if fence := read_fence(lines[number]):
            extent = measure(lines, number, fence)
            yield _Stretch(number, tuple(extent.unclosed), extent.nests and extent.end is None)
            number = len(lines) if extent.end is None else extent.end + 1
        else:
            yield _Stretch(number)
            number = _formula_end(lines, number) + 1


def _formula_end(lines: list[str], start: int) -> int:
    """Return the last line of the formula that opens at `start`, or `start` if none does."""
    first = lines[start].lstrip()
    closer = find_closer(first)
    if closer is None or closer in first[2:]:
        return start
    for number in range(start + 1, len(lines)):
        if "`" in lines[number]:
            return start
        if closer in lines[number]:
            return number
    return len(lines)
