"""What a person has said for good: their wishes and their corrections. All are in every prompt."""

from collections.abc import Iterable, Sequence

from memory.models import History, Turn
from memory.notes.models import Note, NoteQuerySet
from memory.notes.quotes import locate
from memory.notes.wish_rules import find_wishes, still_standing
from memory.text.cues import content_words
from memory.text.sentences import split_sentences
from memory.tree import PAST_EVERY_TURN
from memory.values import NoteRecord

#: The newest that are read of each sort. Far fewer fit a prompt.
_MOST_WISHES = 500
_MOST_CORRECTIONS = 100
#: A sentence that holds this much of a note's words is about the same thing.
_SAME_SUBJECT = 1 / 4


def note_wishes(turns: Iterable[Turn]) -> None:
    """Note what the person wishes or takes back in these saved turns. Call under the lock."""
    Note.objects.bulk_create(
        Note(
            history_id=turn.history_id,
            turn=turn,
            turn_number=turn.number,
            offset=turn.offset,
            ordinal=ordinal,
            quote=found.text,
            **found._asdict(),
            **locate(found.text, message["content"]),
        )
        for turn in turns
        for ordinal, message in enumerate(turn.messages)
        if message["role"] == "user"
        for found in find_wishes(message["content"])
    )


def wishes_for(history: History, before_number: int = PAST_EVERY_TURN) -> list[Note]:
    """Return the wishes that held just before a turn, newest first."""
    said = _loose(history).filter(kind__in=Note.WISH_KINDS, turn_number__lt=before_number)
    standing = still_standing(list(said[:_MOST_WISHES])[::-1])
    return [wish for wish in reversed(standing) if not wish.pinned]


def corrections_for(history: History, before_number: int = PAST_EVERY_TURN) -> list[NoteRecord]:
    """Return the summaries and the notes that the person has corrected, of earlier turns."""
    corrected = history.segments.filter(corrected=True).order_by("-written_at")
    edited = _loose(history).filter(edited=True)
    # Few chats have any, and the test of what is current is slow to compose.
    edited = edited.current(before_number) if edited.exists() else edited.none()
    summaries = [
        NoteRecord("correction", one.summary, numbers.start, one.from_offset, turns=len(numbers))
        for one in corrected[:_MOST_CORRECTIONS]
        if (numbers := one.cell.numbers).stop <= before_number
    ]
    notes = [
        NoteRecord("correction", note.text, note.turn_number, note.offset)
        for note in edited[:_MOST_CORRECTIONS]
    ]
    return summaries + notes


def is_overruled(note: Note | NoteRecord, corrections: Sequence[NoteRecord]) -> bool:
    """Whether the corrected summary of the note's turn speaks of the same thing in other words."""
    words = set(content_words(note.text))
    for correction in corrections:
        first = correction.turn_number or 0
        if correction.turns == 1 or note.turn_number not in range(first, first + correction.turns):
            continue
        sentences = (set(content_words(one)) for one in split_sentences(correction.text))
        shared = [len(words & sentence) for sentence in sentences]
        if _SAME_SUBJECT * len(words) <= max(shared, default=0) < len(words):
            return True
    return False


def _loose(history: History) -> NoteQuerySet:
    return Note.objects.filter(history=history, segment=None).order_by("-turn_number", "-pk")
