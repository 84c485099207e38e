"""The pins and notes for a prompt. Every query is bounded, so the cost doesn't grow with age."""

from collections import defaultdict

from django.db import connection
from django.db.models import QuerySet

from memory.models import History
from memory.notes.models import Note, NoteTerm
from memory.notes.terms import terms_of
from memory.notes.topics import UNNAMED_CHANGE, Effect, Facet
from memory.text import clean_text
from memory.values import NoteRecord

MAX_NOTES = 40

_NEWEST_CONSIDERED = 80
_QUESTION_END_CHARACTERS = 300
_QUESTION_TERMS = 24
_NOTES_A_TERM = 30
# Plain SQL: the ORM takes many times longer to compose this than the database does to answer it.
_NEWEST_HOLDERS = (
    f"SELECT note_id FROM {NoteTerm._meta.db_table} "
    "WHERE history_key = %s AND term = %s AND turn_number < %s "
    f"ORDER BY turn_number DESC LIMIT {_NOTES_A_TERM}"
)


def pins_for(history: History) -> list[NoteRecord]:
    """Return the history's pins, always in the same order."""
    return [pin.record() for pin in Note.objects.filter(history=history).pins()]


def notes_for(
    history: History, question: str, *, before_number: int, as_of: int | None = None
) -> list[NoteRecord]:
    """Return up to MAX_NOTES notes: those that bear on `question`, and then the newest.

    They are of turns below `before_number`, and were current just before that turn or `as_of`.
    """
    earlier = Note.objects.filter(history=history, turn_number__lt=before_number)
    newest = earlier.order_by("-turn_number", "-pk")[:_NEWEST_CONSIDERED]
    candidates = set(newest.values_list("pk", flat=True))
    if not candidates:
        return []
    relevance = _relevance(history, question, before_number)
    candidates.update(sorted(relevance, key=lambda pk: (-relevance[pk], -pk))[:_NEWEST_CONSIDERED])

    notes = sorted(
        Note.objects.filter(pk__in=candidates).current(as_of or before_number),
        key=lambda note: (relevance.get(note.pk, 0), note.turn_number, note.pk),
        reverse=True,
    )
    if notes and notes[0].pk in relevance:
        # "It moved to Friday" shares no word with the question, but may be about the best note.
        notes[1:1] = _unnamed_changes(history.pk, notes[0].turn_number or 0, before_number)

    # A thing said again and again is given once.
    distinct: dict[str, NoteRecord] = {}
    for note in notes:
        distinct.setdefault(note.text, note.record())
    return list(distinct.values())[:MAX_NOTES]


def _relevance(history: History, question: str, before_number: int) -> dict[int, float]:
    """Score notes by the question's terms that they hold. The rarer a term, the more it counts."""
    # What a long message asks is at its end or its start, around whatever was pasted.
    terms = terms_of(clean_text(question[-_QUESTION_END_CHARACTERS:]))
    if len(question) > _QUESTION_END_CHARACTERS or len(terms) > _QUESTION_TERMS:
        opening = terms_of(clean_text(question[:_QUESTION_END_CHARACTERS]))
        half = _QUESTION_TERMS // 2
        terms = [term for term in terms if " " not in term][-half:] + opening[:half]

    scores: dict[int, float] = defaultdict(float)
    with connection.cursor() as cursor:
        for term in dict.fromkeys(terms):
            cursor.execute(_NEWEST_HOLDERS, [history.pk, term, before_number])
            holders = cursor.fetchall()
            for (note_id,) in holders:
                scores[note_id] += len(holders) ** -0.5
    return dict(scores)


def _unnamed_changes(history_id: int, after_number: int, before_number: int) -> QuerySet[Note]:
    return Note.objects.filter(
        history=history_id,
        topic=UNNAMED_CHANGE,
        effect=Effect.NONE,
        facet=Facet.ANY,
        turn_number__gt=after_number,
        turn_number__lt=before_number,
        pinned=False,
        removed=False,
    ).order_by("turn_number")[:2]
