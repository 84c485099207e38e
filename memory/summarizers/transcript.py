"""Sources as the summary model reads them: labeled, quoted, and in parts that fit its prompt."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memory.days import local_day
from memory.text.quotes import quote
from memory.text.tokens import count_tokens
from memory.values import Sources, TurnRecord


class Passage(NamedTuple):
    """Stored text, under a label that holds none."""

    label: str
    text: str


def passages_of(sources: Sources) -> Iterator[Passage]:
    for source in sources:
        if isinstance(source, TurnRecord):
            for message in source.messages:
                moment = message.occurred_at or source.occurred_at
                label = f"Turn {source.number + 1}, {message.role}, {local_day(moment):%A %Y-%m-%d}"
                yield Passage(label, message.content)
        else:
            label = f"Summary of {local_day(source.began_at)} to {local_day(source.ended_at)}"
            yield Passage(label + ", corrected by the user" * source.corrected, source.text)


def in_parts(passages: Sequence[Passage], room_tokens: int) -> list[str]:
    """Return transcripts of at most `room_tokens` each, which between them hold every word."""
    parts: list[list[str]] = [[]]
    used_tokens = 0
    for passage in passages:
        for block, tokens in _blocks(passage.label, passage.text, room_tokens):
            if used_tokens + tokens > room_tokens:
                parts.append([])
                used_tokens = 0
            parts[-1].append(block)
            used_tokens += tokens
    return ["\n\n".join(part) for part in parts]


def _blocks(label: str, text: str, room_tokens: int) -> Iterator[tuple[str, int]]:
    block = f"{label}:\n{quote(text)}"
    tokens = count_tokens(block) + 2  # The blank line between blocks.
    if tokens <= room_tokens:
        yield block, tokens
        return
    # Aim a little under the room, since tokens are not spread evenly through a text.
    characters = max(len(text) * room_tokens * 9 // (tokens * 10), 1)
    start = 0
    while start < len(text):
        end = start + characters
        if end < len(text):
            gap = max(text.rfind(mark, start + characters * 9 // 10, end) for mark in " \n,。")
            end = gap + 1 if gap >= 0 else end
        yield from _blocks(label, text[start:end], room_tokens)
        label = label.removesuffix(", continued") + ", continued"
        start = end
