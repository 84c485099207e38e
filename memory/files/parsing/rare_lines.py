"""Finding the lines that stand out in a repetitive text, such as a log's one error."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise
from math import log

#: Whole words of letters alone: times, counts and ids make every line of a log differ.
_WORD = re.compile(r"\b[^\W\d]{2,40}\b")
_ALARM = re.compile(
    r"err(?:or)?s?|fatal|crit(?:ical)?|severe|panic|fail\w*|\w*(?:exception|error)|traceback"
    r"|denied|refused|killed|abort\w*|segfault|timeout"
)
_ALARM_WEIGHT = 8
#: What follows a log line's words is often a failing status.
_SERVER_ERROR = re.compile(r"(?<=\" )5\d\d(?= )")
_SAMPLE_WORDS = 20_000
_LEAST_PIECES = 8
#: In prose, most pairs of words occur once.
_MOST_DISTINCT_PAIRS = 0.35


def oddness_of(pieces: Sequence[str]) -> list[float] | None:
    """Score each piece by its most novel line, or return None if the text isn't repetitive."""
    if not _is_repetitive(pieces):
        return None
    holders = Counter(word for piece in pieces for word in _words(piece))
    seen: set[str] = set()

    def novelty(line: str) -> float:
        new = _words(line) - seen
        seen.update(new)
        return sum(
            log(1 + len(pieces) / holders[word]) * (_ALARM_WEIGHT if _ALARM.fullmatch(word) else 1)
            for word in new
        )

    return [max(map(novelty, piece.split("\n"))) for piece in pieces]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_SERVER_ERROR.sub("servererror", text).lower()))


def _is_repetitive(pieces: Sequence[str]) -> bool:
    words = (word for piece in pieces for word in _WORD.findall(piece))
    pairs = list(pairwise(islice(words, _SAMPLE_WORDS)))
    return len(pieces) >= _LEAST_PIECES and len(set(pairs)) <= len(pairs) * _MOST_DISTINCT_PAIRS
