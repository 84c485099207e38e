"""Where the words of a text begin and end. Recall, search, notes and summaries all go by this."""

import re
import unicodedata
from collections.abc import Iterator

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: spaces don't mark where their words end.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# `\w` leaves out accents typed apart, Hebrew and Arabic vowels, and those of India's scripts.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_RUN = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+")
_ACCENT = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f]")


def runs(text: str) -> Iterator[re.Match[str]]:
    """Yield each word, or run of words with no spaces between them: its group `unspaced`."""
    return _RUN.finditer(text)


def spans(run: re.Match[str]) -> list[tuple[int, int]]:
    """Return where the run's words lie. Where no spaces part them, each two characters are one."""
    start, end = run.span()
    if not run["unspaced"] or end - start == 1:
        return [(start, end)]
    return [(at, at + 2) for at in range(start, end - 1)]


def all_words(text: str) -> list[str]:
    """Return the words in lower case."""
    text = text.casefold()
    return [text[start:end] for run in runs(text) for start, end in spans(run)]


def fold(word: str) -> str:
    """Drop the differences of case, accent and width."""
    if word.isascii():
        return word.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word)).casefold()


def spoken_words(text: str) -> list[str]:
    """Return every run whole, and folded."""
    return [fold(run[0]) for run in runs(text)]
