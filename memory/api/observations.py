"""Storing a turn, once however often its request is repeated."""

from django.contrib.auth.models import User
from django.utils import timezone

from memory.api import answers
from memory.api.bodies import ObservationRequest
from memory.api.models import Receipt
from memory.api.refusals import Refusal
from memory.locking import changing_scope
from memory.log import append_turn, open_history, scope_of
from memory.models import History, Turn
from memory.text import clean_text
from memory.values import Message


def observe(user: User, body: ObservationRequest) -> answers.Observation:
    scope, key = scope_of(user), body.idempotency_key
    # Under one lock, neither a twin of this request nor an erasure can come between the steps.
    with changing_scope(scope.pk):
        receipts = scope.receipts.select_related("turn__history")
        if key and (receipt := receipts.filter(key=key).first()):
            turn = _repeated_turn(receipt, body)
        else:
            turn = _append(user, body)
            if key:
                scope.receipts.create(key=key, turn=turn, groups=body.groups)
    return {"id": turn.uuid, "scope": user.get_username(), "log_offset": turn.offset}


def _append(user: User, body: ObservationRequest) -> Turn:
    occurred_at = body.occurred_at or timezone.now()
    messages = [
        Message(
            message.role,
            message.content,
            None if message.occurred_at == occurred_at else message.occurred_at,
        )
        for message in body.messages
    ]
    history = open_history(user, History.Kind.SUBJECT, body.data_subject_id or "")
    return append_turn(history, messages, occurred_at)


def _repeated_turn(receipt: Receipt, body: ObservationRequest) -> Turn:
    turn = receipt.turn
    if turn is None:
        raise _conflict("a turn that has since been erased")
    stored = [(message.role, message.content) for message in turn.record().messages]
    sent = [(message.role, clean_text(message.content)) for message in body.messages]
    same_subject = turn.history.name == (body.data_subject_id or "")
    if not (same_subject and stored == sent and receipt.groups == body.groups):
        raise _conflict("a different turn")
    return turn


def _conflict(earlier: str) -> Refusal:
    message = f"idempotency_key was used for {earlier}. A new turn needs a new key."
    return Refusal("idempotency_conflict", message, status=409)
