"""Providers' prompt caches, by the rules that their makers give. Sizes are in our own tokens."""

from collections.abc import Callable, Sequence
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

from memory.text.tokens import count_tokens

#: No provider caches a shorter beginning.
_LEAST_TOKENS = 1024
_MOST_MARKS = 4


class Piece(NamedTuple):
    """A message, or one part of one."""

    text: str
    tokens: int
    marked: bool


class Counts(NamedTuple):
    prompt: int
    cached: int
    written: int


def pieces_of(request: dict[str, Any]) -> list[Piece]:
    texts = [(str(request["tools"]), False)] if "tools" in request else []
    for message in request["messages"]:
        content = message["content"]
        for part in [{"text": content}] if isinstance(content, str) else content:
            texts.append((part["text"], not part.keys() <= {"type", "text"}))
    return [Piece(text, count_tokens(text), marked) for text, marked in texts]


class Automatic:
    """The longest beginning that a recent prompt shares, in steps of 128 tokens, stored free."""

    def __init__(self) -> None:
        self._recent: list[Sequence[Piece]] = []

    def read(self, pieces: Sequence[Piece]) -> Counts:
        shared = max((_shared_tokens(pieces, earlier) for earlier in self._recent), default=0)
        self._recent = [*self._recent[-7:], pieces]
        cached = shared // 128 * 128 if shared >= _LEAST_TOKENS else 0
        return Counts(sum(piece.tokens for piece in pieces), cached, 0)


def _shared_tokens(pieces: Sequence[Piece], earlier: Sequence[Piece]) -> int:
    tokens = 0
    for new, old in zip(pieces, earlier, strict=False):
        if new.text != old.text:
            alike = takewhile(
                lambda pair: pair[0] == pair[1], zip(new.text, old.text, strict=False)
            )
            return tokens + count_tokens("".join(character for character, _ in alike))
        tokens += new.tokens
    return tokens


class AtMarks:
    """A beginning is stored up to a mark, and found from a mark at most `look_back` parts later."""

    def __init__(self, look_back: int) -> None:
        self._look_back = look_back
        self._stored: set[int] = set()

    def read(self, pieces: Sequence[Piece]) -> Counts:
        ends = list(accumulate(piece.tokens for piece in pieces))
        keys = list(accumulate(pieces, lambda key, piece: hash((key, piece.text)), initial=0))[1:]
        if sum(piece.marked for piece in pieces) > _MOST_MARKS:
            raise ValueError("A request has more marks than providers take.")
        marks = [
            at for at, piece in enumerate(pieces) if piece.marked and ends[at] >= _LEAST_TOKENS
        ]
        tried = {at for mark in marks for at in range(max(mark - self._look_back, 0), mark + 1)}
        cached = max((ends[at] for at in tried if keys[at] in self._stored), default=0)
        self._stored.update(keys[mark] for mark in marks)
        return Counts(ends[-1], cached, ends[marks[-1]] - cached if marks else 0)


Cache = Automatic | AtMarks
#: By the preset whose rule it is.
RULES: dict[str, Callable[[], Cache]] = {
    "openai": lambda: AtMarks(look_back=0),
    "openrouter": lambda: AtMarks(look_back=20),
    "gemini": Automatic,
}
