"""Storing the notes that come with a summary of turns, if the turns bear them out."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memory.models import Segment
from memory.notes.models import Note
from memory.notes.quotes import locate
from memory.notes.terms import index_notes
from memory.notes.topics import is_verbatim, place
from memory.text import clean_text
from memory.text.identifiers import KnownText, find_identifiers, invented_kind, squash
from memory.text.quotes import one_line
from memory.text.tokens import count_tokens
from memory.values import NoteDraft, TurnRecord

MAX_NOTE_TOKENS = 300
MAX_NOTES_A_SEGMENT = 128

_KINDS = {
    "identifier": Note.Kind.IDENTIFIER,
    "value": Note.Kind.VALUE,
    "answer": Note.Kind.VALUE,
    "decision": Note.Kind.DECISION,
    "question": Note.Kind.QUESTION,
}
# Years are left out: a note may well say which one "last March" was in.
_FIGURE = re.compile(r"(?<!\d)(?!(?:19|20)\d\d(?!\d))\d{3,}")
_DIGIT_GROUPS = re.compile(r"\d+(?:[\s,.-]\d+)*")


def store_notes(segment: Segment, turns: Sequence[TurnRecord], drafts: Sequence[NoteDraft]) -> int:
    """Replace the segment's notes with the drafts that `turns` bear out. Call under the lock.

    Notes that a person has edited, pinned or removed stay as they are, and don't come back twice.
    Returns how many drafts were not borne out.
    """
    segment.notes.all().delete()
    if not drafts:
        return 0
    records = {turn.number: turn for turn in turns}
    turn_ids = dict(segment.history.turns.filter(number__in=records).values_list("number", "pk"))
    accepted: list[tuple[Note, str]] = []
    lost = 0
    for draft in map(_cleaned, drafts[:MAX_NOTES_A_SEGMENT]):
        note = _note(draft, records[draft.turn_number]) if draft.turn_number in turn_ids else None
        lost += note is None
        if note and not _repeats(note, draft, [earlier for earlier, _ in accepted]):
            note.history_id, note.segment = segment.history_id, segment
            note.turn_id = turn_ids[draft.turn_number]
            accepted.append((note, f"{draft.topic}\n{draft.text}"))

    touched = Note.objects.filter(turn__in=turn_ids.values()).exclude(kind=Note.Kind.PIN)
    for kept in touched:
        accepted = _without_redrafts_of(kept, accepted)
    Note.objects.bulk_create(note for note, _ in accepted)
    index_notes(accepted)
    return lost


def _cleaned(draft: NoteDraft) -> NoteDraft:
    topic, text, quote = (
        one_line(clean_text(words)) for words in (draft.topic, draft.text, draft.quote)
    )
    return replace(draft, topic=topic, text=text, quote=quote)


def _note(draft: NoteDraft, turn: TurnRecord) -> Note | None:
    """Return the draft as an unsaved note, unless it misquotes the turn or adds to it."""
    if draft.kind not in _KINDS or not (squash(draft.text) and squash(draft.quote)):
        return None
    if count_tokens(draft.text) > MAX_NOTE_TOKENS or _invents(draft, turn):
        return None
    for ordinal, message in enumerate(turn.messages):
        if span := locate(draft.quote, message.content):
            return Note(
                turn_number=turn.number,
                offset=turn.offset,
                kind=_KINDS[draft.kind],
                text=draft.text,
                quote=draft.quote,
                ordinal=ordinal,
                from_assistant=message.role == "assistant",
                **span,
                **place(draft, message.role)._asdict(),
            )
    return None


def _invents(draft: NoteDraft, turn: TurnRecord) -> bool:
    if is_verbatim(draft):
        return False
    # Stricter than for a summary, since a dropped note holds up no work.
    known = KnownText(turn.text)
    return bool(invented_kind(draft.text, turn.text)) or not all(
        known.holds(groups) or all(map(known.holds, _FIGURE.findall(groups)))
        for groups in _DIGIT_GROUPS.findall(draft.text)
    )


def _overlap(one: Note, other: Note) -> bool:
    return (
        (one.turn_number, one.ordinal) == (other.turn_number, other.ordinal)
        and one.quote_start < other.quote_end
        and other.quote_start < one.quote_end
    )


def _repeats(note: Note, draft: NoteDraft, earlier: list[Note]) -> bool:
    """Whether rules found what the model, or the other speaker, has already given."""
    siblings = [other for other in earlier if other.turn_number == note.turn_number]
    if any(other.text == note.text for other in siblings):
        return True
    if not is_verbatim(draft):
        return False
    if identifiers := list(find_identifiers(note.text)):
        noted = squash(" ".join(other.text for other in siblings))
        return all(squash(identifier.text) in noted for identifier in identifiers)
    return any(_overlap(note, other) for other in siblings)


def _without_redrafts_of(kept: Note, notes: list[tuple[Note, str]]) -> list[tuple[Note, str]]:
    """Drop what stands for the same fact as `kept`: by its topic, or failing that by its words."""
    siblings = [note for note, _ in notes if note.turn_number == kept.turn_number]
    overlapping = [note for note in siblings if _overlap(note, kept)]
    on_topic = [note for note in siblings if kept.topic and note.topic == kept.topic]
    both = {id(note) for note in overlapping} & {id(note) for note in on_topic}
    redrafts = both or {id(note) for note in overlapping or on_topic}
    return [entry for entry in notes if id(entry[0]) not in redrafts]
