"""What every kind of file is read into."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from memory.files.limits import MAX_CHARACTERS, MEGABYTE, BadFile
from memory.text import clean_text
from memory.text.quotes import one_line

_HEADING_CHARACTERS = 200
_LINE_END = re.compile(r"\r\n?")


class Part(NamedTuple):
    """A page, a sheet, or all of a text."""

    text: str
    #: The page's number, or that of its first line or row.
    first: int = 1
    sheet: str = ""


class Shown(NamedTuple):
    page: int
    media_type: str
    tokens: int
    data: bytes


@dataclass
class Content:
    about: str
    unit: str = ""
    parts: list[Part] = field(default_factory=list)
    outline: list[str] = field(default_factory=list)
    pictures: list[Shown] = field(default_factory=list)


def tidy(text: str) -> str:
    return _LINE_END.sub("\n", clean_text(text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def heading(place: str, words: str) -> str:
    return f"{place}: {one_line(clean_text(words))[:_HEADING_CHARACTERS]}"


def within_limit(parts: Iterable[Part]) -> list[Part]:
    kept, characters = [], 0
    for part in parts:
        if (characters := characters + len(part.text)) > MAX_CHARACTERS:
            limit = MAX_CHARACTERS // MEGABYTE
            raise BadFile(f"This file holds over {limit} MB of text, which is the limit.")
        kept.append(part)
    return kept
