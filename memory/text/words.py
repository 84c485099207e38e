"""Where the words of a text begin and end. Recall, search, notes and summaries all go by this."""

import re
import unicodedata
from collections.abc import Iterator

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: spaces don't mark where their words end.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
#: One character as it is read: kana with their voicing, and Hangul typed as its letters.
_CHARACTER = re.compile(
    "[\u1100-\u115f][\u1160-\u11a7][\u11a8-\u11ff]?|.[\u3099\u309a\uff9e\uff9f]?", re.DOTALL
)
# A soft hyphen, and joiners: they lie within a word, and nobody sees them.
_UNSEEN = "\u00ad\u200c\u200d\u2060\ufeff"
# `\w` leaves out accents typed apart, Hebrew and Arabic vowels, and those of India's scripts.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])"
_RUN = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|{_LETTER}+(?:[{_UNSEEN}]+{_LETTER}+)*")
_ACCENT = re.compile(f"[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f{_UNSEEN}]")
#: Unicode takes none of these apart into a letter and its accent.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("øłđðħŧıŋ", "olddhtin", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
)


def runs(text: str) -> Iterator[re.Match[str]]:
    """Yield each word, or run of words with no spaces between them: its group `unspaced`."""
    return _RUN.finditer(text)


def spans(run: re.Match[str]) -> list[tuple[int, int]]:
    """Return where the run's words lie. Where no spaces part them, each two characters are one."""
    start, end = run.span()
    if not run["unspaced"] or end - start == 1:
        return [(start, end)]
    return [(at, at + 2) for at in range(start, end - 1)]


def characters(run: re.Match[str]) -> list[tuple[str, int, int]]:
    """Return an unspaced run's characters in their usual form, each with its start and end."""
    found = _CHARACTER.finditer(run.string, *run.span())
    return [(unicodedata.normalize("NFKC", one[0]), *one.span()) for one in found]


def find_phrase(text: str, phrase: str) -> tuple[int, int] | None:
    """Return where `text` has the phrase's words in a row, whatever lies between them."""
    units, wanted = _units(text), "".join(f" {unit}" for unit, _, _ in _units(phrase))
    joined = "".join(f" {unit}" for unit, _, _ in units)
    if not wanted or (at := f"{joined} ".find(f"{wanted} ")) < 0:
        return None
    first = joined.count(" ", 0, at)
    return units[first][1], units[first + wanted.count(" ") - 1][2]


def _units(text: str) -> list[tuple[str, int, int]]:
    return [
        (unit.replace(" ", ""), start, end)
        for run in runs(text)
        for unit, start, end in (
            characters(run) if run["unspaced"] else [(fold(run[0]), *run.span())]
        )
    ]


def all_words(text: str) -> list[str]:
    """Return the words in lower case."""
    text = text.casefold()
    return [text[start:end] for run in runs(text) for start, end in spans(run)]


def fold(word: str) -> str:
    """Drop the differences of case, accent and width."""
    if word.isascii():
        return word.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word)).casefold().translate(_PLAIN_LETTERS)


def spoken_words(text: str) -> list[str]:
    """Return every run whole, and folded."""
    return [fold(run[0]) for run in runs(text)]
