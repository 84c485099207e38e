"""Storing the notes that come with a summary of turns, if the turns bear them out."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from memory.models import Segment
from memory.notes.models import Note
from memory.notes.quotes import locate_in, normalized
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


@dataclass(frozen=True)
class Checked:
    #: Each unsaved note, with the words that it is to be found by.
    notes: list[tuple[Note, str]]
    #: How many drafts were not borne out, or were past the limit.
    lost: int


class _Source:
    """A turn, prepared once for all of its drafts."""

    def __init__(self, turn: TurnRecord) -> None:
        self.turn = turn

    @cached_property
    def messages(self) -> list[str]:
        return [normalized(message.content) for message in self.turn.messages]

    @cached_property
    def known(self) -> KnownText:
        return KnownText(self.turn.text)


def check_notes(turns: Sequence[TurnRecord], drafts: Sequence[NoteDraft]) -> Checked:
    """Return the drafts that `turns` bear out. It reads all of their text, so hold no lock."""
    sources = {turn.number: _Source(turn) for turn in turns}
    accepted: list[tuple[Note, str]] = []
    lost = max(len(drafts) - MAX_NOTES_A_SEGMENT, 0)
    for draft in map(_cleaned, _within_limit(drafts)):
        note = _note(draft, sources[draft.turn_number]) if draft.turn_number in sources else None
        lost += note is None
        if note and not _repeats(note, draft, [earlier for earlier, _ in accepted]):
            accepted.append((note, f"{draft.topic}\n{draft.text}"))
    return Checked(accepted, lost)


def _within_limit(drafts: Sequence[NoteDraft]) -> list[NoteDraft]:
    """Give every turn an even share, and keep their order."""
    counts: defaultdict[int, count[int]] = defaultdict(count)
    ranks = [next(counts[draft.turn_number]) for draft in drafts]
    kept = sorted(range(len(drafts)), key=ranks.__getitem__)[:MAX_NOTES_A_SEGMENT]
    return [drafts[at] for at in sorted(kept)]


def store_notes(segment: Segment, checked: Checked) -> None:
    """Replace the segment's notes. Call under the lock.

    Notes that a person has edited, pinned or removed stay as they are, and don't come back twice.
    """
    segment.notes.all().delete()
    if not (accepted := checked.notes):
        return
    turn_ids = dict(segment.history.turns.among(segment.cell.numbers).values_list("number", "pk"))
    for note, _ in accepted:
        note.history_id, note.segment = segment.history_id, segment
        note.turn_id = turn_ids[note.turn_number or 0]
    touched = Note.objects.filter(turn__in=turn_ids.values()).exclude(kind=Note.Kind.PIN)
    for kept in touched:
        accepted = _without_redrafts_of(kept, accepted)
    Note.objects.bulk_create(note for note, _ in accepted)
    index_notes(accepted)


def _cleaned(draft: NoteDraft) -> NoteDraft:
    topic, text, quote = (
        one_line(clean_text(words)) for words in (draft.topic, draft.text, draft.quote)
    )
    return replace(draft, topic=topic, text=text, quote=quote)


def _note(draft: NoteDraft, source: _Source) -> Note | None:
    """Return the draft as an unsaved note, unless it misquotes the turn or adds to it."""
    if draft.kind not in _KINDS or not (squash(draft.text) and squash(draft.quote)):
        return None
    if count_tokens(draft.text) > MAX_NOTE_TOKENS or _invents(draft, source):
        return None
    turn = source.turn
    for ordinal, message in enumerate(turn.messages):
        if span := locate_in(draft.quote, source.messages[ordinal]):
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


def _invents(draft: NoteDraft, source: _Source) -> bool:
    if is_verbatim(draft):
        return False
    # Stricter than for a summary, since a dropped note holds up no work.
    known = source.known
    return bool(invented_kind(draft.text, source.turn.text, known)) or not all(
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
