"""Pairing a thread's messages into turns, and sorting out those that an earlier import brought."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from django.utils import timezone

from chat.transfer.formats.threads import Said, Thread, paragraphs
from chat.transfer.imported_chats import mark
from memory.values import Message


class ThreadTurn(NamedTuple):
    said: list[Said]
    at: datetime

    @property
    def messages(self) -> list[Message]:
        """The question and the reply, with the pieces of the reply joined."""
        return [
            Message(role, paragraphs([one.text for one in pieces]))
            for role, pieces in groupby(self.said, lambda one: one.role)
        ]

    @property
    def marks(self) -> list[bytes]:
        return [mark(id) for said in self.said for id in said.ids]

    @property
    def characters(self) -> int:
        return sum(len(said.text) for said in self.said)


class Completion(NamedTuple):
    """A turn that came in before, with more that belongs inside it."""

    before: ThreadTurn
    whole: ThreadTurn


def what_is_new(thread: Thread, known: set[bytes]) -> tuple[list[ThreadTurn], list[Completion]]:
    """Return the turns for the chat's end, and those in it that have grown."""
    turns = list(_turns(thread))
    if not known:
        return turns, []
    last_met = max((at for at, one in enumerate(turns) if known.intersection(one.marks)), default=0)
    new, grown = [], []
    for place, turn in enumerate(turns):
        old: list[Said] = []
        fresh: list[Said] = []
        for said in turn.said:
            (fresh if known.isdisjoint(map(mark, said.ids)) else old).append(said)
        was_continued = any(mark(said.ids[-1]) not in known for said in old)
        if was_continued or (old and fresh and (place < last_met or _within(turn, old, fresh))):
            grown.append(Completion(ThreadTurn(old, turn.at), turn))
        elif fresh:
            new.append(ThreadTurn(fresh, (fresh[0].at if old else None) or turn.at))
    return new, grown


def _within(turn: ThreadTurn, old: Sequence[Said], fresh: Sequence[Said]) -> bool:
    """Say whether the fresh pieces are part of the reply that came in, and no further message."""
    has_reply = old[-1].role == "assistant"
    return has_reply and (turn.said[-1] is old[-1] or all(said.is_document for said in fresh))


def _turns(thread: Thread) -> Iterator[ThreadTurn]:
    """Pair each message with its reply. A turn without a time has that of the one before it."""
    first_time = next((said.at for said in thread.messages if said.at), None)
    at = thread.created_at or first_time or thread.updated_at or timezone.now()
    waiting: list[Said] = []
    for said in thread.messages:
        if waiting and said.role == "user":
            yield ThreadTurn(waiting, at)
            waiting = []
        if not (waiting and waiting[0].at):
            at = said.at or at
        waiting.append(said)
    if waiting:
        yield ThreadTurn(waiting, at)
