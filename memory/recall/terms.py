"""The terms that text is matched by. The index holds their hashes, never the words."""

import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import Stemmer

from memory.text.words import fold, runs, spans

_CODE = re.compile(r"[A-Za-z0-9]+(?:[-_./:,@#][A-Za-z0-9]+)*")
_SPEAKER = re.compile(r"(\w{2,20})(?:: |：)")

# Rarity weighs the words of any language. These are the commonest, which in a short history
# could pass for rare. None of the Spanish ones is also an English word.
_FUNCTION_WORDS = frozenset(
    """
    a about am an and any are as at be been being but by can could d did do does for from had has
    have he her here his how i if in into is it its ll m me might my no not of on or our re s shall
    she should so some t than that the their them then there these they this those to ve was we
    were what when where which who whom why would you your
    al como cual cuando de del donde el ella en es esa ese eso esta este esto fue la las le lo los
    mi mis para pero por que quien se su sus te tu un una y yo
    的 了 是 在 我 你 他 她 它 们 这 那 吗 呢 吧 啊 和 也 就 都 个 什 么 什么
    """.split()  # noqa: SIM905
)


class Term(NamedTuple):
    key: int
    start: int
    end: int


def key_of(word: str) -> int:
    """Hash to 31 bits, which fit an integer column in every database."""
    return zlib.crc32(word.encode()) >> 1


def word_terms(text: str) -> Iterator[Term]:
    """Yield stemmed words, and pairs of characters where no spaces part the words."""
    # A stemmer can't be shared between threads, and its cache would keep erased words.
    stemmer = Stemmer.Stemmer("english", 0)
    for found in runs(text):
        if found["unspaced"]:
            yield from _characters(text, spans(found))
        elif (word := fold(found[0])) not in _FUNCTION_WORDS:
            yield Term(key_of(stemmer.stemWord(word)), *found.span())


def code_terms(text: str) -> Iterator[Term]:
    """Yield codes such as `INV-2291-B` as one term each, however they are punctuated."""
    for found in _CODE.finditer(text):
        if len(found[0]) > 3 and re.search(r"\d", found[0]):
            yield Term(key_of("#" + re.sub(r"[\W_]", "", found[0]).lower()), *found.span())


def all_terms(text: str) -> Iterator[Term]:
    """Yield words, codes, and Chinese characters alone, since many are a word each."""
    yield from word_terms(text)
    yield from code_terms(text)
    for found in re.finditer("[\u3400-\u9fff]{2,}", text):
        yield from _characters(text, ((at, at + 1) for at in range(*found.span())))


def function_terms(text: str) -> Iterator[Term]:
    """Yield the common words that the others leave out, for a search that has nothing else."""
    for found in runs(text):
        if (word := fold(found[0])) in _FUNCTION_WORDS:
            yield Term(key_of(f"~{word}"), *found.span())


def packed_terms(text: str) -> bytes:
    """Return the keys that `text` is indexed by, as little-endian 32-bit integers."""
    keys = [term.key for term in all_terms(text)]
    keys += sorted({term.key for term in function_terms(text)})
    return struct.pack(f"<{len(keys)}I", *keys)


def speaker_key(message: str) -> int:
    """Return the key of the name in `Ana: …`, as a group chat's lines begin, or 0."""
    found = _SPEAKER.match(message)
    return key_of(fold(found[1])) if found else 0


def _characters(text: str, places: Iterable[tuple[int, int]]) -> Iterator[Term]:
    for start, end in places:
        if (characters := text[start:end]) not in _FUNCTION_WORDS:
            yield Term(key_of(characters), start, end)
