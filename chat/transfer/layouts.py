"""Telling JSON Lines from JSON that is spread over lines, even if the first lines are damaged."""

import json
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import IO

from chat.transfer.limits import MEGABYTE

_LINE_CHARACTERS = 4 * MEGABYTE
_MOST_CHARACTERS = 64 * MEGABYTE
_MOST_LINES = 200
#: Stands for the lines that were not looked at.
_UNREAD = "…"


def is_json_lines(text: IO[str]) -> bool:
    """Judge by the first lines, and leave `text` wherever that took it."""
    for place, (line, following) in enumerate(pairwise(chain(_first_lines(text), [""]))):
        if not place:
            if _is_whole(line):
                return True
            if line.strip() == "[":
                return False
        elif line[0].isspace():
            return False
        # Inside a larger value, a comma or a closing bracket would come next.
        elif following.lstrip()[:1] in ("", "[", "{") and _is_whole(line):
            return True
    return False


def _first_lines(text: IO[str]) -> Iterator[str]:
    """Yield those that aren't blank, and of a long one only its start."""
    characters = 0
    for _ in range(_MOST_LINES):
        line = piece = text.readline(_LINE_CHARACTERS)
        if not line:
            return
        characters += len(piece)
        while piece and not piece.endswith("\n") and characters < _MOST_CHARACTERS:
            piece = text.readline(_LINE_CHARACTERS)
            characters += len(piece)
        if not line.isspace():
            yield line
        if characters >= _MOST_CHARACTERS:
            break
    yield _UNREAD


def _is_whole(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict | list)
    except (ValueError, RecursionError):
        return False
