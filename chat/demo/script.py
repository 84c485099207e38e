"""The demo's conversation, which is in script.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

TITLE = "Scripted demo: a bread stall"


@dataclass(frozen=True)
class Line:
    user: str
    assistant: str
    #: What the viewer should notice about this turn.
    cue: str = ""


@dataclass(frozen=True)
class Question:
    text: str
    about: str


@dataclass(frozen=True)
class Script:
    lines: list[Line]
    questions: list[Question]


@cache
def read_script() -> Script:
    written = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return Script(
        [Line(**turn) for turn in written["turns"]],
        [Question(**question) for question in written["questions"]],
    )
