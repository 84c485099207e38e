"""Finding facts by rule: at once in a live chat, and by the worker in imported and older turns."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import islice

from django.utils import timezone

from memory.facts.models import Fact
from memory.facts.statements import Statement, is_make_believe, statements_in
from memory.facts.topics import topic_of
from memory.locking import changing
from memory.models import History, Turn

Awaits = Turn.Awaits

#: A model waits this long for more turns, to read them in one call.
GATHERING = timedelta(seconds=30)
_BATCH_TURNS = 100
_MOST_A_MESSAGE = 20
#: A fiction is taken to last so many turns after it was set up.
_FICTION_TURNS = 8


def is_listened_to(history: History) -> bool:
    """Whether facts are taken from it now."""
    chats = History.objects.filter(kind=History.Kind.CHAT, scope__recall_across_chats=True)
    return not history.isolated and chats.filter(pk=history.pk).exists()


def candidates(turn: Turn) -> list[tuple[Fact, Statement]]:
    """Return the turn's statements that are open, each with the row that it would be, or is.

    One that is a fact already is open if other words lead up to it, since they may hand it over.
    """
    found = list(_statements(turn))
    if not found:
        return []
    known = {(fact.ordinal, fact.position): fact for fact in turn.facts.all()}
    before = turn.history.turns.among(range(max(turn.number - _FICTION_TURNS, 0), turn.number))
    said = (one for messages in before.values_list("messages", flat=True) for one in messages)
    in_fiction = any(one["role"] == "user" and is_make_believe(one["content"]) for one in said)
    rows = ((known.get((fact.ordinal, fact.position), fact), one) for fact, one in found)
    return [
        (fact, statement)
        for fact, statement in rows
        if (statement.requested or not in_fiction)
        and (not fact.pk or (statement.is_in_doubt and not (fact.edited or fact.removed)))
    ]


def _statements(turn: Turn) -> Iterator[tuple[Fact, Statement]]:
    for ordinal, message in enumerate(turn.record().messages):
        statements = statements_in(message.content) if message.role == "user" else iter(())
        for position, statement in enumerate(islice(statements, _MOST_A_MESSAGE)):
            fact = Fact(
                scope_id=turn.scope_id,
                turn=turn,
                ordinal=ordinal,
                position=position,
                stated_at=turn.occurred_at,
                text=statement.text,
                quote=statement.sentence,
            )
            yield fact, statement


def apply_rules(history: History, turns: Sequence[Turn]) -> None:
    """Store what rules find in these saved turns, and leave the rest to a model. Hold the lock."""
    if history.kind != History.Kind.CHAT:
        return
    facts, unclear = [], set()
    for turn in turns if is_listened_to(history) else ():
        for fact, statement in candidates(turn):
            if fact.pk:
                continue
            fact.topic = topic_of(statement.text) or ("other" if statement.requested else "")
            if fact.topic:
                facts.append(fact)
            if (statement.is_in_doubt or not fact.topic) and turn.awaits == Awaits.RULES_AND_MODEL:
                unclear.add(turn.pk)
    Fact.objects.bulk_create(facts)
    for turn in turns:
        turn.awaits = Awaits.MODEL if turn.pk in unclear else Awaits.NOTHING
    span = range(min(turn.number for turn in turns), max(turn.number for turn in turns) + 1)
    waiting = history.turns.among(span).filter(awaits__in=[Awaits.RULES, Awaits.RULES_AND_MODEL])
    waiting.filter(pk__in=unclear).update(awaits=Awaits.MODEL)
    waiting.update(awaits=Awaits.NOTHING)
    if unclear and not history.facts_due_at:
        history.facts_due_at = timezone.now() + GATHERING
        history.save(update_fields=["facts_due_at"])


def apply_rules_next() -> bool:
    """Do a batch of one history's waiting turns, and say whether there was one."""
    waiting = Turn.objects.filter(awaits__gt=0, awaits__lt=Awaits.MODEL)
    if (history_id := next(iter(waiting.values_list("history", flat=True)[:1]), None)) is None:
        return False
    with suppress(History.DoesNotExist), changing(history := History.objects.get(pk=history_id)):
        if history.kind != History.Kind.CHAT:
            waiting.filter(history=history).update(awaits=Awaits.NOTHING)
        elif turns := list(waiting.filter(history=history).order_by("number")[:_BATCH_TURNS]):
            for turn in turns:
                turn.history = history
            apply_rules(history, turns)
    return True
