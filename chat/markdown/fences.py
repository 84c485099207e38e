"""Where a fenced block ends, for whole replies, drafts and people's own messages alike.

Models put fences inside a `markdown` fence of the same length, which CommonMark would end early.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from markdown_it.rules_block import StateBlock

_FENCE = re.compile(r"( *)(`{3,}+(?=[^`]*$)|~{3,}+)(.*)")
_MARKDOWN = re.compile(r"(markdown|mdx?|gfm|commonmark)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Fence:
    indent: int
    marker: str
    info: str

    @property
    def holds_markdown(self) -> bool:
        return bool(_MARKDOWN.match(self.info))

    def rivals(self, opening: "Fence") -> bool:
        """Whether CommonMark would end `opening` here, if this had no label."""
        return self.marker.startswith(opening.marker) and self.indent < opening.indent + 4


@dataclass(frozen=True)
class Extent:
    #: The closing line, if the text has it yet.
    end: int | None
    #: Whether a whole block, or a labeled fence, was found inside.
    nests: bool
    #: The lines of the fences that are still open, outermost first.
    unclosed: list[int]


def read_fence(line: str) -> Fence | None:
    match = _FENCE.fullmatch(line.rstrip())
    return Fence(len(match[1]), match[2], match[3].strip()) if match else None


def measure(lines: Sequence[str], start: int, opening: Fence) -> Extent:
    """Follow the block that opens at line `start`, as if more text might come."""
    stack = [(start, opening)]
    nests = False
    for number in range(start + 1, len(lines)):
        fence, innermost = read_fence(lines[number]), stack[-1][1]
        if not fence or not fence.rivals(innermost):
            continue
        if innermost.holds_markdown and (fence.info or _opens(lines, number, fence, innermost)):
            stack.append((number, fence))
            nests = nests or bool(fence.info)
        elif not fence.info:
            stack.pop()
            if not stack:
                return Extent(number, nests, [])
            nests = True
    return Extent(None, nests, [number for number, _ in stack])


def find_end(lines: Sequence[str], start: int, opening: Fence) -> int:
    """Return the closing line in a finished text, or the number of lines if there is none."""
    if (end := measure(lines, start, opening).end) is not None:
        return end
    # The fences inside don't pair up, so CommonMark's reading is the better guess.
    return _next_rival(lines, start, opening, bare=True)


def _opens(lines: Sequence[str], number: int, fence: Fence, outer: Fence) -> bool:
    """Tell a bare fence that starts an inner block from one that ends the outer, by its layout."""
    if number + 1 == len(lines) or not lines[number + 1].strip():
        return False
    before = lines[number - 1]
    introduced = _introduces(before) or before.startswith("#") or fence.indent > outer.indent
    partner = _next_rival(lines, number, fence)
    if partner == len(lines):
        return introduced
    if lines[partner].strip(" \r`~") or _introduces(lines[partner - 1]):
        return False
    return introduced or (partner + 1 < len(lines) and lines[partner + 1].strip() == outer.marker)


def _introduces(line: str) -> bool:
    return line.rstrip("* \r")[-1:] in ("", ":", "：")


def _next_rival(lines: Sequence[str], start: int, opening: Fence, *, bare: bool = False) -> int:
    for number in range(start + 1, len(lines)):
        fence = read_fence(lines[number])
        if fence and fence.rivals(opening) and not (bare and fence.info):
            return number
    return len(lines)


def markdown_fence(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Take a fence of Markdown. All others are left to the library's rule."""
    opening = read_fence(_line(state, start_line))
    if not opening or not opening.holds_markdown or state.is_code_block(start_line):
        return False
    if silent:
        return True
    lines = []
    for number in range(start_line, end_line):
        if state.sCount[number] < state.blkIndent and not state.isEmpty(number):
            break
        lines.append(_line(state, number))
    end = start_line + find_end(lines, 0, opening)
    token = state.push("fence", "code", 0)
    token.info = opening.info
    token.content = state.getLines(start_line + 1, end, state.sCount[start_line], True)
    state.line = min(end + 1, start_line + len(lines))
    return True


def _line(state: StateBlock, number: int) -> str:
    text = state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]
    return " " * state.sCount[number] + text
