"""Asking the summary model about the statements that no rule knows, or may have mistaken.

It only picks among them and names a topic, so a fact is never in any words but the person's.
"""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from memory import provider
from memory.facts.finding import GATHERING, candidates, is_listened_to
from memory.facts.labels import NOT_THEIRS, TOPICS, label_of, prompt_for
from memory.facts.models import Fact
from memory.facts.statements import Statement
from memory.locking import changing
from memory.models import DailyUsage, History, Turn
from memory.provider.choices import summarizer_name
from memory.provider.spending import charged_to

logger = logging.getLogger(__name__)

BATCH_STATEMENTS = 16
_ANSWER_TOKENS = 2_048
_WAIT_AFTER_FAILURE = timedelta(minutes=10)


def ask_model_next(*, at_once: bool = False) -> bool:
    """Have one history's waiting statements read, and say whether there were any."""
    now = timezone.now()
    due = History.objects.filter(deferred=False, facts_due_at__lte=now + GATHERING * at_once)
    history = due.order_by("facts_due_at").first()
    # Putting it off is the claim, and the next try should this one fail.
    later = now + _WAIT_AFTER_FAILURE + timedelta(seconds=settings.LONGTHREAD_SUMMARY_SECONDS)
    if history is None or not due.filter(pk=history.pk).update(facts_due_at=later):
        return False
    try:
        with suppress(History.DoesNotExist):
            _read_batch(history)
    except provider.ProviderError as error:
        logger.warning("The search for facts in %s failed: %s", history, type(error).__name__)
    return True


def _read_batch(history: History) -> None:
    waiting = history.turns.filter(awaits=Turn.Awaits.MODEL)
    read = waiting
    asked: list[tuple[Fact, Statement]] = []
    answer = ""
    if summarizer_name() == "model" and is_listened_to(history):
        turns = []
        for turn in waiting.order_by("number")[:BATCH_STATEMENTS]:
            if len(asked) < BATCH_STATEMENTS:
                turns.append(turn.pk)
                asked += candidates(turn)
        read = waiting.filter(pk__in=turns)
        with charged_to(history):
            answer = _ask([statement for _, statement in asked]) if asked else ""
    found, not_theirs = [], []
    for fact, statement in asked:
        label = label_of(statement, answer)
        if fact.pk and label == NOT_THEIRS:
            not_theirs.append(fact.pk)
        elif not fact.pk and label in TOPICS:
            fact.topic = TOPICS[label]
            found.append(fact)
    with changing(history):
        left = set(read.values_list("pk", flat=True))
        Fact.objects.bulk_create(fact for fact in found if fact.turn_id in left)
        Fact.objects.filter(pk__in=not_theirs, edited=False, removed=False).delete()
        read.update(awaits=Turn.Awaits.NOTHING)
        history.facts_due_at = timezone.now() if waiting.exists() else None
        history.save(update_fields=["facts_due_at"])


def _ask(statements: Sequence[Statement]) -> str:
    answer = provider.complete(prompt_for(statements), max_tokens=_ANSWER_TOKENS)
    DailyUsage.add(spent_tokens=(answer.prompt_tokens or 0) + (answer.completion_tokens or 0))
    return answer.text
