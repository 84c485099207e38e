"""Storing a thread from another product, as a new chat or at the end of the one it became."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from django.contrib.auth.models import User
from django.utils import timezone

from chat.conversations.starting import open_conversation, title_from
from chat.models import Conversation
from chat.transfer import arrivals
from chat.transfer.formats.threads import Said, Thread
from chat.transfer.limits import BadChat
from chat.transfer.recognizing import Recognizer
from chat.transfer.tally import Tally
from memory.log import append_turns
from memory.quoting import one_line
from memory.text import clean_text
from memory.values import Message

TITLE_CHARACTERS = 200


class _Turn(NamedTuple):
    messages: list[Said]
    at: datetime


class Adopter:
    def __init__(self, owner: User, pacer: arrivals.Pacer, tally: Tally) -> None:
        self._owner, self._pacer, self._tally = owner, pacer, tally
        self._nameless = arrivals.origin_of(owner, "")

    @cached_property
    def _recognizer(self) -> Recognizer:
        return Recognizer(self._nameless)

    def adopt(self, thread: Thread) -> Conversation:
        """Store the messages that no import has brought before, and count them."""
        if not thread.messages:
            raise BadChat("no messages")
        if thread.id:
            origin = arrivals.origin_of(self._owner, f"{thread.source} {thread.id}")
            conversation = arrivals.find_conversation(self._owner, origin)
        else:
            origin = self._nameless
            found = self._recognizer.find(thread)
            conversation = Conversation.objects.filter(id=found).first() if found else None
        known = arrivals.marks_of(conversation, origin) if conversation else set()

        turns = list(_new_turns(thread, known))
        is_new = conversation is None
        for position, batch in enumerate(arrivals.batches(turns, _characters)):
            with self._pacer.transaction():
                conversation = self._append(conversation, thread, batch)
                marks = (arrivals.mark(said.id) for turn in batch for said in turn.messages)
                arrivals.record(conversation, origin, marks)
            self._tally.turns += len(batch)
            if position == 0 and is_new:
                self._tally.new_chats += 1
                self._tally.leave_out(thread.left_out)
            elif position == 0:
                self._tally.continued_chats += 1
        self._tally.known_chats += not turns

        assert conversation
        if not thread.id:
            self._recognizer.note(thread, conversation.id)
        return conversation

    def _append(
        self, existing: Conversation | None, thread: Thread, turns: list[_Turn]
    ) -> Conversation:
        title = one_line(clean_text(thread.title))[:TITLE_CHARACTERS]
        conversation = existing or open_conversation(
            self._owner, title or title_from(thread.messages[0].text), automatic_title=not title
        )
        entries = [([Message(s.role, s.text) for s in turn.messages], turn.at) for turn in turns]
        stored = append_turns(conversation.history, entries, defer=True)

        row = Conversation.objects.filter(id=conversation.id)
        newest = max(turn.at for turn in turns)
        if not any(said.at for turn in turns for said in turn.messages):
            newest = thread.updated_at or newest
        newest = min(newest, timezone.now())
        if existing:
            row.filter(active_at__lt=newest).update(active_at=newest)
        else:
            row.update(
                created_at=thread.created_at or turns[0].at,
                active_at=newest,
                title_turn=None if title else stored[0],
                pinned=thread.pinned,
                archived=thread.archived,
            )
        return conversation


def _characters(turn: _Turn) -> int:
    return sum(len(said.text) for said in turn.messages)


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
        if not (known and arrivals.mark(said.id) in known):
            waiting.append(said)
    if waiting:
        yield _Turn(waiting, at)
