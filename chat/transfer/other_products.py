"""Storing a thread from another product, as a new chat or at the end of the one it became."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from django.contrib.auth.models import User
from django.utils import timezone

from chat.models import Conversation
from chat.replies.titles import title_from
from chat.transfer import imported_chats
from chat.transfer.fingerprints import Recognizer
from chat.transfer.formats.threads import Said, Thread, paragraphs
from chat.transfer.limits import BadChat
from chat.transfer.models import Arrival
from chat.transfer.tally import Tally
from memory.imports import add_histories
from memory.log import append_turns, scope_of
from memory.models import History, Turn
from memory.text import clean_text
from memory.text.quotes import one_line
from memory.values import Message

TITLE_CHARACTERS = 200


class _Turn(NamedTuple):
    said: list[Said]
    at: datetime

    @property
    def messages(self) -> list[Message]:
        """The question and the reply, with the pieces of the reply joined."""
        return [
            Message(role, paragraphs([one.text for one in pieces]))
            for role, pieces in groupby(self.said, lambda one: one.role)
        ]


@dataclass
class _Draft:
    """The rows of a new chat, not saved yet."""

    conversation: Conversation
    turns: list[Turn]
    arrival: Arrival
    left_out: dict[str, int]


class Adopter:
    """New chats are saved several at a time, so call `flush` after the last."""

    def __init__(self, owner: User, pacer: imported_chats.Pacer, tally: Tally) -> None:
        self._owner, self._pacer, self._tally = owner, pacer, tally
        self._nameless = imported_chats.origin_of(owner, "")
        self._drafts: list[_Draft] = []
        self._drafted_turns = self._drafted_characters = 0

    @cached_property
    def _recognizer(self) -> Recognizer:
        return Recognizer(self._nameless)

    def adopt(self, thread: Thread) -> None:
        """Take the messages that no import has brought before."""
        if not thread.messages:
            raise BadChat("no messages")
        origin = self._nameless
        if thread.id:
            origin = imported_chats.origin_of(self._owner, f"{thread.source} {thread.id}")
        conversation = self._find(thread, origin)
        known = imported_chats.marks_of(conversation, origin) if conversation else set()
        batches = list(imported_chats.batches(_new_turns(thread, known), _characters))

        if conversation:
            self._tally.history_ids.append(conversation.history_id)
            for batch in batches:
                self._append(conversation, origin, thread, batch)
            self._tally.continued_chats += bool(batches)
            self._tally.known_chats += not batches
        else:
            conversation = self._draft(origin, thread, batches[0])
            for batch in batches[1:]:
                self.flush()
                self._append(conversation, origin, thread, batch)
        if not thread.id:
            self._recognizer.note(thread, conversation.id)

    def flush(self) -> None:
        if not (drafts := self._drafts):
            return
        with self._pacer.transaction():
            histories = [(draft.conversation.history, draft.turns) for draft in drafts]
            add_histories(scope_of(self._owner), histories)
            Conversation.objects.bulk_create(draft.conversation for draft in drafts)
            Arrival.objects.bulk_create(draft.arrival for draft in drafts)
        self._tally.new_chats += len(drafts)
        self._tally.turns += self._drafted_turns
        for draft in drafts:
            self._tally.leave_out(draft.left_out)
            self._tally.history_ids.append(draft.conversation.history_id)
        self._drafts, self._drafted_turns, self._drafted_characters = [], 0, 0

    def _find(self, thread: Thread, origin: str) -> Conversation | None:
        if thread.id:
            if any(draft.arrival.origin == origin for draft in self._drafts):
                self.flush()
            return imported_chats.find_conversation(origin)
        if found := self._recognizer.find(thread):
            self.flush()
            return Conversation.objects.filter(id=found).first()
        return None

    def _draft(self, origin: str, thread: Thread, batch: list[_Turn]) -> Conversation:
        turns = [Turn(occurred_at=turn.at) for turn in batch]
        for row, turn in zip(turns, batch, strict=True):
            row.set_messages(turn.messages)
        title = one_line(clean_text(thread.title))[:TITLE_CHARACTERS]
        # Other products make a title from the first question, and don't say if it was renamed.
        asked = next((at for at, turn in enumerate(batch) if turn.said[0].role == "user"), 0)
        conversation = Conversation(
            owner=self._owner,
            title=title or title_from(batch[asked].said[0].text),
            title_is_automatic=True,
            title_turn=turns[asked],
            created_at=thread.created_at or batch[0].at,
            active_at=_active_at(thread, batch),
            pinned=thread.pinned,
            archived=thread.archived,
        )
        conversation.history = History(
            kind=History.Kind.CHAT, name=str(conversation.id), title=conversation.title
        )
        arrival = Arrival(conversation=conversation, origin=origin, marks=b"".join(_marks(batch)))
        self._drafts.append(_Draft(conversation, turns, arrival, thread.left_out))
        self._drafted_turns += len(batch)
        self._drafted_characters += sum(map(_characters, batch))
        if (
            self._drafted_turns >= imported_chats.BATCH_ITEMS
            or self._drafted_characters >= imported_chats.BATCH_CHARACTERS
        ):
            self.flush()
        return conversation

    def _append(
        self, conversation: Conversation, origin: str, thread: Thread, batch: list[_Turn]
    ) -> None:
        active_at = _active_at(thread, batch)
        staler = Conversation.objects.filter(id=conversation.id, active_at__lt=active_at)
        with self._pacer.transaction():
            entries = [(turn.messages, turn.at) for turn in batch]
            append_turns(conversation.history, entries, defer=True)
            staler.update(active_at=active_at)
            imported_chats.record(conversation, origin, _marks(batch))
        self._tally.turns += len(batch)


def _marks(batch: list[_Turn]) -> Iterator[bytes]:
    return (imported_chats.mark(said.id) for turn in batch for said in turn.said)


def _active_at(thread: Thread, batch: list[_Turn]) -> datetime:
    newest = max(turn.at for turn in batch)
    if not any(said.at for turn in batch for said in turn.said):
        newest = thread.updated_at or newest
    return min(newest, timezone.now())


def _characters(turn: _Turn) -> int:
    return sum(len(said.text) for said in turn.said)


def _new_turns(thread: Thread, known: set[bytes]) -> Iterator[_Turn]:
    """Pair each message with its reply. A turn without a time has that of the one before it."""
    first_time = next((said.at for said in thread.messages if said.at), None)
    at = thread.created_at or first_time or thread.updated_at or timezone.now()
    waiting: list[Said] = []
    for said in thread.messages:
        if waiting and said.role == "user":
            yield _Turn(waiting, at)
            waiting = []
        if not (waiting and waiting[0].at):
            at = said.at or at
        if not (known and imported_chats.mark(said.id) in known):
            waiting.append(said)
    if waiting:
        yield _Turn(waiting, at)
