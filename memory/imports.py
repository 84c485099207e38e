"""Putting back a history that was saved elsewhere.

What is put back is untrusted. Anything derived is stored only over the very text that it was
derived from, so an old copy can't bring back what has since been erased or corrected.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Annotated

from django.db.models import Count, Max, Min
from pydantic import AfterValidator, AwareDatetime, BaseModel, Field

from memory.correcting import BadCorrection, correct_segment
from memory.grid import Cell, top_level
from memory.locking import changing, changing_scope
from memory.log import append_turns, store_turns
from memory.models import History, Scope, Segment, Turn
from memory.models.segments import in_cells
from memory.notes.drafts import MAX_NOTES_A_SEGMENT
from memory.notes.editing import MAX_PINS
from memory.notes.models import Note
from memory.notes.terms import index_notes
from memory.notes.topics import Effect, Facet
from memory.text import clean_text
from memory.text.tokens import count_tokens
from memory.tree import read_sources
from memory.values import Message

# Above what a person can write or pin here under the largest context.
_MAX_CHARACTERS = 2_000_000

Text = Annotated[str, AfterValidator(clean_text)]
Whole = Annotated[int, Field(ge=0, lt=2**31)]
Moment = Annotated[AwareDatetime, AfterValidator(lambda at: at.astimezone(UTC))]
BoundedText = Annotated[str, Field(max_length=_MAX_CHARACTERS), AfterValidator(clean_text)]


class SavedNote(BaseModel):
    """A note or a pin, with the names that `Note` has for its parts."""

    kind: Note.Kind
    text: BoundedText
    turn_number: Whole | None = None
    ordinal: Whole | None = None
    quote: BoundedText = ""
    quote_start: Whole = 0
    quote_end: Whole = 0
    topic: Annotated[str, Field(pattern=r"^[\w ]{0,32}$")] = ""
    facet: Facet = Facet.ANY
    effect: Effect = Effect.NONE
    pinned: bool = False
    edited: bool = False
    removed: bool = False


class SavedSegment(BaseModel):
    level: Annotated[int, Field(ge=1, le=top_level(2**31))]
    index: Whole
    summary: BoundedText
    written_by: BoundedText
    written_at: Moment
    corrected: bool = False
    stale: bool = False
    #: Those that came with the summary, and that nobody has touched.
    notes: Annotated[list[SavedNote], Field(max_length=MAX_NOTES_A_SEGMENT)] = []


def add_histories(scope: Scope, drafts: Sequence[tuple[History, Sequence[Turn]]]) -> None:
    """Save new histories with their first turns, all or none. Summaries are put off.

    The rows come unsaved, the turns with their messages and times set. However many there are, it
    takes the same few queries.
    """
    with changing_scope(scope.pk):
        for history, turns in drafts:
            history.scope, history.deferred = scope, True
            history.next_number = history.turn_count = len(turns)
            history.tokens = sum(turn.tokens for turn in turns)
        History.objects.bulk_create(history for history, _ in drafts)
        for history, turns in drafts:
            for number, turn in enumerate(turns):
                turn.history, turn.number = history, number
        store_turns(scope.pk, [turn for _, turns in drafts for turn in turns])


def restore_turns(
    history: History, entries: Sequence[tuple[int, Sequence[Message], datetime]]
) -> list[Turn]:
    """Append turns under their own numbers, or the next free ones. Summaries are put off."""
    turns = []
    with changing(history):
        for _, run in groupby(enumerate(entries), lambda placed: placed[1][0] - placed[0]):
            numbered = [entry for _, entry in run]
            leave_holes(history, until=numbered[0][0])
            turns += append_turns(history, [entry[1:] for entry in numbered], defer=True)
    return turns


def leave_holes(history: History, *, until: int) -> None:
    """Use up the turn numbers below `until`. Call under the lock."""
    if history.next_number < until:
        history.next_number = until
        history.save(update_fields=["next_number"])


def restore_segment(history: History, saved: SavedSegment, sources: Sequence[str]) -> bool:
    """Store a summary that was written from `sources`, and say whether it was. Call under the lock.

    Its cell must be free, and the turns or summaries under it whole and still reading `sources`.
    """
    cell = Cell(saved.level, saved.index)
    if not saved.summary.strip() or cell.numbers.stop > history.next_number:
        return False
    present = read_sources(history, cell)
    if not present or [source.text for source in present] != list(sources):
        return False
    extent = history.turns.among(cell.numbers).aggregate(
        from_offset=Min("offset"),
        to_offset=Max("offset"),
        began_at=Min("occurred_at"),
        ended_at=Max("occurred_at"),
        covered=Count("pk"),
    )
    # The worker looks for no work beneath a summary, so a gap there would never be filled.
    whole = sum(getattr(source, "covered", 1) for source in present) == extent["covered"]
    if not whole or history.segments.filter(in_cells([cell])).exists():
        return False

    segment = history.segments.create(
        **saved.model_dump(exclude={"notes"}),
        **extent,
        tokens=count_tokens(saved.summary),
        source_tokens=sum(map(count_tokens, sources)),
    )
    if saved.notes and cell.level == 1:
        turns = {turn.number: turn for turn in history.turns.among(cell.numbers)}
        notes = [
            _note(history, note, turns[note.turn_number], segment)
            for note in saved.notes
            if note.turn_number in turns and not note.pinned and note.kind != Note.Kind.PIN
        ]
        index_notes((note, note.text) for note in Note.objects.bulk_create(notes))
    return True


def restore_correction(segment: Segment, saved: SavedSegment, sources: Sequence[str]) -> bool:
    """Correct a summary as it was corrected elsewhere, and say whether it was. Call under the lock.

    What lies under it must still read `sources`. As with any correction, those above it go.
    """
    if [source.text for source in read_sources(segment.history, segment.cell)] != list(sources):
        return False
    try:
        correct_segment(segment, saved.summary)
    except BadCorrection:
        return False
    details = saved.model_dump(include={"written_by", "written_at", "stale"})
    Segment.objects.filter(pk=segment.pk).update(**details)
    return True


def restore_note(history: History, saved: SavedNote, turn_text: str | None) -> bool:
    """Store a pin, or a note that a person has touched, and say whether it was.

    Its turn, if it has one, must still read `turn_text`. Call under the lock.
    """
    turn = None
    if saved.turn_number is not None:
        turn = history.turns.filter(number=saved.turn_number).first()
        if turn is None or turn.record().text != turn_text:
            return False
    elif saved.kind != Note.Kind.PIN:
        return False
    if saved.kind == Note.Kind.PIN and not saved.pinned:
        return False
    if saved.pinned and Note.objects.filter(history=history).pins().count() >= MAX_PINS:
        return False
    if turn and saved.kind in Note.WISH_KINDS:
        # It was found again as its turn came in, and the person's version takes that one's place.
        place = saved.model_dump(mode="json", include={"kind", "ordinal", "quote_start"})
        turn.notes.filter(**place, edited=False, removed=False, pinned=False).delete()
    note = _note(history, saved, turn, None)
    note.save()
    if not note.pinned:
        index_notes([(note, note.text)])
    return True


def _note(history: History, saved: SavedNote, turn: Turn | None, segment: Segment | None) -> Note:
    speakers = dict(enumerate(message["role"] for message in turn.messages)) if turn else {}
    return Note(
        from_assistant=speakers.get(saved.ordinal or 0) == "assistant",
        history=history,
        turn=turn,
        segment=segment,
        offset=turn.offset if turn else None,
        **saved.model_dump(mode="json"),
    )
