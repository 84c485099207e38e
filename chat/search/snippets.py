"""Text cut into marked and plain pieces, which a template escapes one by one."""

from collections.abc import Iterable
from typing import NamedTuple

Span = tuple[int, int]

_SNIPPET_CHARACTERS = 180
_LEAD_CHARACTERS = 50
_LONGEST_WORD = 15
_MOST_SPANS_WEIGHED = 100
#: Matches parted by one of these are one mark, so that INV-2291-B reads as a whole.
_JOINERS = frozenset("-_./:@#' ")


class Piece(NamedTuple):
    text: str
    marked: bool = False


def mark(text: str, spans: Iterable[Span]) -> list[Piece]:
    """Return all of `text`, with the spans marked. They may overlap, and be in any order."""
    pieces, reached = [], 0
    for start, end in _joined(text, spans):
        pieces += [Piece(text[reached:start]), Piece(text[start:end], marked=True)]
        reached = end
    return [piece for piece in (*pieces, Piece(text[reached:])) if piece.text]


def snippet(text: str, spans: Iterable[Span]) -> list[Piece]:
    """Return about two lines of `text`, from where the most of the different matches are."""
    spans = _joined(text, spans)
    # The B of INV-2291-B is a word to the index, and every other lone "b" matches it.
    telling = [(low, high) for low, high in spans if high - low > 1 or not text[low].isascii()]
    spans = (telling or spans)[:_MOST_SPANS_WEIGHED]

    def variety(start: int) -> int:
        end = start + _SNIPPET_CHARACTERS - _LEAD_CHARACTERS
        return sum(map(len, {text[low:high].lower() for low, high in spans if start <= low < end}))

    first = max((low for low, _ in spans), key=variety, default=0)
    start = max(0, first - _LEAD_CHARACTERS)
    end = start + _SNIPPET_CHARACTERS
    if start:
        start = text.find(" ", start, start + _LONGEST_WORD) + 1 or start
    if end < len(text) and (space := text.find(" ", end, end + _LONGEST_WORD)) > 0:
        end = space
    inside = [
        (max(low, start) - start, high - start) for low, high in spans if start < high and low < end
    ]
    before = [Piece("…")] if start else []
    after = [Piece("…")] if end < len(text) else []
    return [*before, *mark(text[start:end], inside), *after]


def _joined(text: str, spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and (start <= joined[-1][1] or text[joined[-1][1] : start] in _JOINERS):
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
