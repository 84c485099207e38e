"""Storing a chat from Longthread's own export, with its turn numbers, summaries and pins."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from django.contrib.auth.models import User

from chat.conversations.starting import open_conversation
from chat.models import Conversation, Reply
from chat.transfer import arrivals
from chat.transfer.adopting import TITLE_CHARACTERS
from chat.transfer.arrivals import batches, mark
from chat.transfer.formats.longthread import SavedChat, SavedTurn
from chat.transfer.tally import Tally
from memory.grid import FAN_OUT, Cell, cell_of
from memory.locking import changing
from memory.log import open_history
from memory.models import History, Turn
from memory.restoring import (
    SavedNote,
    SavedSegment,
    leave_holes,
    restore_note,
    restore_segment,
    restore_turns,
)
from memory.values import Message

_MADE_BY_IMPORT = mark("chat")
_NOT_RESTORED = "a summary or a pin that doesn't fit the turns here"
# Storing a summary takes about as long as storing turns of this many characters.
_SUMMARY_WEIGHT = 40_000


class Restoration:
    """Brings one saved chat up to date in the owner's account."""

    def __init__(self, owner: User, saved: SavedChat, pacer: arrivals.Pacer, tally: Tally) -> None:
        self._owner, self._saved, self._pacer, self._tally = owner, saved, pacer, tally
        self._origin = arrivals.origin_of(owner, f"Longthread {saved.id}")
        self._counted = False

    def run(self) -> Conversation:
        found = arrivals.find_conversation(self._origin)
        found = found or Conversation.objects.filter(id=self._saved.id, owner=self._owner).first()
        self._conversation = found or self._create()
        self._history = self._conversation.history
        self._known = arrivals.marks_of(self._conversation, self._origin)

        for batch in batches(self._new_turns(), lambda turn: len(turn.text)):
            self._add_turns(batch)
        if self._history.next_number < self._saved.next_number:
            with self._pacer.transaction(), changing(self._history):
                leave_holes(self._history, until=self._saved.next_number)
        # Where the chat began, a missing pin or summary is one that the person removed.
        if _MADE_BY_IMPORT in self._known:
            self._add_memory()
        self._tally.known_chats += not self._counted
        return self._conversation

    def _create(self) -> Conversation:
        saved, title = self._saved, self._saved.title[:TITLE_CHARACTERS]
        with self._pacer.transaction():
            id = uuid.uuid4() if Conversation.objects.filter(id=saved.id).exists() else saved.id
            kind = History.Kind.CHAT
            open_history(self._owner, kind, str(id), title=title, isolated=saved.isolated)
            conversation = open_conversation(
                self._owner, title, conversation_id=id, automatic_title=saved.title_is_automatic
            )
            Conversation.objects.filter(id=id).update(
                **saved.model_dump(
                    include={"created_at", "active_at", "pinned", "archived", "model"}
                )
            )
            arrivals.record(conversation, self._origin, [_MADE_BY_IMPORT])
        self._tally.new_chats += 1
        self._counted = True
        return conversation

    def _count_as_continued(self) -> None:
        self._tally.continued_chats += not self._counted
        self._counted = True

    def _new_turns(self) -> list[SavedTurn]:
        """Leave out what is here, edited or not, and what left a hole when it was deleted."""
        times = dict(self._history.turns.values_list("number", "occurred_at"))
        return [
            turn
            for turn in self._saved.turns
            if _turn_mark(turn) not in self._known
            and (
                turn.number >= self._history.next_number
                or times.get(turn.number, turn.occurred_at) != turn.occurred_at
            )
        ]

    def _add_turns(self, batch: list[SavedTurn]) -> None:
        entries = [
            (
                turn.number,
                [Message(m.role, m.content, m.at) for m in turn.messages],
                turn.occurred_at,
            )
            for turn in batch
        ]
        row = Conversation.objects.filter(id=self._conversation.id)
        with self._pacer.transaction():
            pairs = list(zip(batch, restore_turns(self._history, entries), strict=True))
            edited = [turn.pk for saved, turn in pairs if saved.edited]
            Turn.objects.filter(pk__in=edited).update(edited=True)
            Reply.objects.bulk_create(
                Reply(turn=turn, key=uuid.uuid4().hex, **saved.reply.model_dump(mode="json"))
                for saved, turn in pairs
                if saved.reply
            )
            for saved, turn in pairs:
                if saved.number == self._saved.title_turn:
                    row.filter(title_is_automatic=True, title_turn=None).update(title_turn=turn)
            row.filter(active_at__lt=self._saved.active_at).update(active_at=self._saved.active_at)
            arrivals.record(self._conversation, self._origin, map(_turn_mark, batch))
        self._tally.turns += len(batch)
        self._count_as_continued()

    def _add_memory(self) -> None:
        summaries = sorted(self._saved.summaries, key=cell_of)
        items: list[tuple[bytes, SavedSegment | SavedNote]] = [
            *((mark(f"summary {one.level} {one.index}"), one) for one in summaries),
            *zip(_note_marks(self._saved.notes), self._saved.notes, strict=True),
        ]
        new = [item for item in items if item[0] not in self._known]
        for batch in batches(new, lambda item: _SUMMARY_WEIGHT):
            with self._pacer.transaction(), changing(self._history):
                stored = [item for _, item in batch if self._restore(item)]
                arrivals.record(self._conversation, self._origin, (mark for mark, _ in batch))
            self._tally.summaries += sum(isinstance(item, SavedSegment) for item in stored)
            self._tally.notes += sum(isinstance(item, SavedNote) for item in stored)
            self._tally.leave_out({_NOT_RESTORED: len(batch) - len(stored)})
            if stored:
                self._count_as_continued()

    def _restore(self, item: SavedSegment | SavedNote) -> bool:
        if isinstance(item, SavedSegment):
            return restore_segment(self._history, item, self._sources[cell_of(item)])
        turn = self._turns.get(item.turn_number)
        return restore_note(self._history, item, turn.text if turn else None)

    @cached_property
    def _turns(self) -> dict[int | None, SavedTurn]:
        return {turn.number: turn for turn in self._saved.turns}

    @cached_property
    def _sources(self) -> dict[Cell, list[str]]:
        """The texts that each of the file's summaries was written from."""
        sources = defaultdict(list)
        for turn in self._saved.turns:
            sources[Cell(1, turn.number // FAN_OUT)].append(turn.text)
        for summary in sorted(self._saved.summaries, key=cell_of):
            sources[cell_of(summary).parent].append(summary.summary)
        return sources


def _turn_mark(turn: SavedTurn) -> bytes:
    return mark(f"turn {turn.number} {turn.occurred_at.isoformat()}")


def _note_marks(notes: list[SavedNote]) -> Iterator[bytes]:
    """Name each note by where it lies, never by its words."""
    places: Counter[str] = Counter()
    for note in notes:
        place = f"{note.kind} {note.turn_number} {note.ordinal} {note.quote_start}"
        places[place] += 1
        yield mark(f"{place} {places[place]}")
