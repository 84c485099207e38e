"""The patterns of wordings.toml: English, Spanish, Portuguese, French, German, and some others."""

import re
import tomllib
from functools import cache
from importlib.resources import files

_PART = re.compile(r"<([a-z_]+)>")


@cache
def _read() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(files(__package__).joinpath("wordings.toml").read_text("utf-8"))


def _any_of(patterns: list[str]) -> str:
    whole = _PART.sub(lambda part: _any_of(_read()["parts"][part[1]]), "|".join(patterns))
    return f"(?:{whole})"


def _compiled(patterns: list[str]) -> re.Pattern[str]:
    return re.compile(_any_of(patterns).replace("’", "['’]"), re.IGNORECASE)


@cache
def cue(name: str) -> re.Pattern[str]:
    return _compiled(_read()["cues"][name])


@cache
def topics() -> dict[str, re.Pattern[str]]:
    return {topic: _compiled(patterns) for topic, patterns in _read()["topics"].items()}
