"""Finding the fenced code blocks of a message, so that a cut never leaves a fence open."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# Not a Markdown parser's tokens, which count lines of a normalized text and not characters.
_FENCE = re.compile(r"^[ \t]*(`{3,}(?=[^`\n]*$)|~{3,})(.*)$", re.MULTILINE)
_INFO_CHARACTERS = 80


class CodeBlock(NamedTuple):
    #: Where it lies in its message, with both fences.
    start: int
    end: int
    marker: str
    #: What follows the opening fence, which is usually a language.
    info: str


def code_blocks(text: str) -> list[CodeBlock]:
    """Return the blocks in order. One that is never closed runs to the end of `text`."""
    blocks = []
    opened: CodeBlock | None = None
    for fence in _FENCE.finditer(text):
        marker, info = fence[1], fence[2].strip()
        if opened is None:
            opened = CodeBlock(fence.start(), len(text), marker, info[:_INFO_CHARACTERS])
        elif marker.startswith(opened.marker) and not info:
            blocks.append(opened._replace(end=fence.end()))
            opened = None
    return [*blocks, opened] if opened else blocks


def closing_at(blocks: Sequence[CodeBlock], cut: int) -> str:
    """Return what must follow the text before `cut`: a fence, if a block is open there."""
    return "".join(f"\n{block.marker}\n" for block in blocks if block.start < cut < block.end)


def reopening_at(blocks: Sequence[CodeBlock], cut: int) -> str:
    """Return what must precede the text from `cut` on."""
    inside = (block for block in blocks if block.start < cut < block.end)
    return "".join(f"\n{block.marker}{block.info}\n" for block in inside)


def off_the_fence(text: str, cut: int) -> int:
    """Return `cut`, or the start of its line if it would split a fence."""
    line_start = text.rfind("\n", 0, cut) + 1
    return line_start if _FENCE.match(text, line_start) else cut
