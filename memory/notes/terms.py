"""The terms that notes are found by, and that a question is asked in."""

from collections.abc import Iterable
from itertools import pairwise

import snowballstemmer

from memory.database.inserting import insert_rows
from memory.notes.models import TERM_CHARACTERS, Note, NoteTerm
from memory.text.cues import content_words

_TERMS_A_TEXT = 60


def terms_of(text: str) -> list[str]:
    """Return the telling words of `text`, then their pairs: "door code" is rarer than either."""
    # A stemmer can't be shared between threads, and a new one costs next to nothing.
    words = snowballstemmer.stemmer("english").stemWords(content_words(text))
    pairs = (" ".join(pair) for pair in pairwise(words))
    return list(dict.fromkeys(term[:TERM_CHARACTERS] for term in (*words, *pairs)))


def index_notes(notes: Iterable[tuple[Note, str]]) -> None:
    """Make each saved note findable by the words given with it."""
    rows = (
        NoteTerm(note=note, history_key=note.history_id, turn_number=note.turn_number, term=term)
        for note, words in notes
        if note.turn_number is not None
        for term in terms_of(words)[:_TERMS_A_TEXT]
    )
    insert_rows(NoteTerm, rows)
