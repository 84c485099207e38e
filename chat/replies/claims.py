"""What a web process does to an exchange: claim it, keep its lease, and end it.

Every write names the claim, so a process that has lost its lease can change nothing.
"""

import uuid
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from chat.models import Conversation, Exchange, Reply
from chat.sockets import news
from memory.locking import changing
from memory.log import append_turn
from memory.values import Message

State = Exchange.State

LEASE_SECONDS = 10
_MOST_CRASHES = 3
_CRASHED = "The server went down several times while it was writing this reply. Try again."


def find_waiting() -> list[UUID]:
    """Return the conversations in which a message waits and no reply runs."""
    busy = Exchange.objects.filter(state=State.RUNNING).values("conversation_id")
    waiting = Exchange.objects.filter(state=State.WAITING).exclude(conversation_id__in=busy)
    return list(dict.fromkeys(waiting.values_list("conversation_id", flat=True)))


def claim_next(conversation_id: UUID) -> Exchange | None:
    """Claim the conversation's oldest waiting message, unless a reply is running there."""
    conversation = (
        Conversation.objects.select_related("history", "owner")
        .filter(id=conversation_id, exchanges__state=State.WAITING)
        .first()
    )
    if conversation is None:
        return None
    with changing(conversation.history):
        exchange = conversation.exchanges.filter(state=State.WAITING).first()
        if exchange is None or conversation.exchanges.filter(state=State.RUNNING).exists():
            return None
        # The person has moved on from these, so they are logged without a reply.
        for passed in conversation.exchanges.filter(id__lt=exchange.id):
            ending = Reply.Ending.FAILED if passed.state == State.FAILED else Reply.Ending.STOPPED
            _move_to_log(passed, "", Reply(ending=ending, notice=passed.error))
        exchange.state = State.RUNNING
        exchange.claim = uuid.uuid4()
        exchange.lease_until = _lease_end()
        exchange.text = exchange.reasoning = ""
        exchange.save()
    return exchange


def renew(progress: Mapping[Exchange, tuple[str, str]]) -> set[UUID | None]:
    """Save each reply's text and reasoning so far, and extend its lease.

    Return the claims that should end: those lost, deleted or asked to stop.
    """
    ended = set()
    with transaction.atomic():
        for exchange, (text, reasoning) in progress.items():
            going = _held(exchange).filter(stop_requested=False)
            if not going.update(text=text, reasoning=reasoning, lease_until=_lease_end()):
                ended.add(exchange.claim)
    return ended


def finish(exchange: Exchange, text: str, reply: Reply) -> None:
    """Append the exchange to the log, with `text` as its reply and `reply` as the facts of it."""
    with changing(exchange.conversation.history):
        if _held(exchange).exists():
            _move_to_log(exchange, text, reply)


def finish_stopped(exchange: Exchange, text: str, reasoning: str) -> None:
    """Keep what has arrived. With nothing to keep, the message stays, to be retried."""
    if text.strip():
        finish(exchange, text, Reply(ending=Reply.Ending.STOPPED, reasoning=reasoning))
    else:
        _set_aside(exchange, state=State.STOPPED, text="", reasoning=reasoning)


def fail(exchange: Exchange, text: str, reasoning: str, error: str) -> None:
    _set_aside(exchange, state=State.FAILED, text=text, reasoning=reasoning, error=error)


def hand_back(exchange: Exchange, text: str, reasoning: str, *, crashes: int = 0) -> None:
    """Give up the claim, so that the reply starts afresh, unless it was to be stopped anyway."""
    with changing(exchange.conversation.history):
        if _held(exchange).filter(stop_requested=True).exists():
            finish_stopped(exchange, text, reasoning)
        elif crashes >= _MOST_CRASHES:
            fail(exchange, text, reasoning, _CRASHED)
        else:
            _set_aside(exchange, state=State.WAITING, text="", reasoning="", crashes=crashes)


def recover_expired(own_claims: Collection[UUID | None] = ()) -> None:
    """Take back the replies whose process has died. `own_claims` are known to be alive."""
    expired = Exchange.objects.filter(state=State.RUNNING, lease_until__lt=timezone.now())
    for exchange in expired.select_related("conversation__history"):
        if exchange.claim in own_claims:
            continue
        with changing(exchange.conversation.history):
            if expired.filter(id=exchange.id, claim=exchange.claim).exists():
                hand_back(exchange, exchange.text, exchange.reasoning, crashes=exchange.crashes + 1)
                news.tell_tabs_on_commit(exchange.conversation_id, "changed")


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=LEASE_SECONDS)


def _held(exchange: Exchange) -> QuerySet[Exchange]:
    return Exchange.objects.filter(id=exchange.id, state=State.RUNNING, claim=exchange.claim)


def _set_aside(exchange: Exchange, **fields: object) -> None:
    with changing(exchange.conversation.history):
        _held(exchange).update(claim=None, lease_until=None, **fields)


def _move_to_log(exchange: Exchange, text: str, reply: Reply) -> None:
    conversation = exchange.conversation
    messages = [Message("user", exchange.message)]
    if text:
        messages.append(Message("assistant", text))
    reply.turn = append_turn(conversation.history, messages, occurred_at=exchange.sent_at)
    reply.key = exchange.key
    reply.save()
    Exchange.objects.filter(id=exchange.id).delete()
    if reply.turn.number == 0:
        Conversation.objects.filter(id=conversation.id, title_is_automatic=True).update(
            title_turn=reply.turn
        )
