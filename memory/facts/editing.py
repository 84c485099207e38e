"""What a person does to their facts. Each call takes the lock."""

from django.db.models import F
from django.utils import timezone

from memory.facts.models import Fact
from memory.facts.selection import MOST_FACTS, newest_first, still_true
from memory.facts.statements import MOST_CHARACTERS, asks_to_forget
from memory.facts.topics import subject_of, topic_of
from memory.locking import changing_scope, note_erased
from memory.models import Turn
from memory.signals import retracting_facts
from memory.text import clean_text
from memory.text.quotes import one_line

_MOST_OFFERED = 3
#: As in "Forget where I live", which has none of the fact's own words.
_ASKED_FOR = {
    "live": "home",
    "addres": "home",
    "work": "employer",
    "allerg": "health",
    "old": "age",
}


class BadFact(ValueError):
    """The message says why, to the person who wrote it."""


def add_fact(scope_id: int, text: str) -> None:
    text = _tidy(text)
    with changing_scope(scope_id):
        typed = Fact.objects.filter(scope=scope_id, turn=None)
        if typed.count() >= MOST_FACTS:
            raise BadFact(f"You can add {MOST_FACTS:,} facts. Remove one first.")
        details = {"stated_at": timezone.now(), "topic": topic_of(text) or "other"}
        typed.update_or_create(scope_id=scope_id, text=text, defaults=details)


def edit_fact(fact: Fact, text: str) -> None:
    text = _tidy(text)
    with changing_scope(fact.scope_id):
        _retract([fact])
        topic = topic_of(text) or fact.topic
        Fact.objects.filter(pk=fact.pk, removed=False).update(text=text, topic=topic, edited=True)


def switch_fact(fact: Fact, *, off: bool) -> None:
    with changing_scope(fact.scope_id):
        Fact.objects.filter(pk=fact.pk).update(switched_off=off)


def remove_fact(fact: Fact) -> None:
    """Remove it wherever it was said in the same words. What it replaced holds again."""
    with changing_scope(fact.scope_id):
        same = Fact.objects.filter(scope=fact.scope_id, text__iexact=fact.text, removed=False)
        _retract([fact, *same])
        same.filter(turn=None).delete()
        beside = Fact.objects.filter(turn__in=same.values("turn"), quote__icontains=fact.text)
        beside.update(quote=F("text"))
        same.update(text="", quote="", topic="", removed=True)


def offered_for_removal(turn: Turn) -> list[Fact]:
    """Return the facts that the turn may be asking to have forgotten."""
    first = turn.messages[0]
    if first["role"] != "user" or (rest := asks_to_forget(first["content"])) is None:
        return []
    earlier = Fact.objects.filter(scope=turn.scope_id, stated_at__lt=turn.occurred_at)
    facts = still_true(newest_first(earlier))
    words = subject_of(rest)
    topics = {
        topic_of(rest),
        *words,
        *(topic for cue, topic in _ASKED_FOR.items() if cue in rest.lower()),
    }
    if meant := [one for one in facts if one.topic in topics or words & subject_of(one.text)]:
        return sorted(meant, key=lambda one: -len(words & subject_of(one.text)))[:_MOST_OFFERED]
    just_said = (turn.history_id, turn.number - 1)
    return [
        one
        for one in facts
        if not words and one.turn and (one.turn.history_id, one.turn.number) == just_said
    ]


def _retract(facts: list[Fact]) -> None:
    ids = {str(fact.uuid) for fact in facts}
    retracting_facts.send(Fact, scope_id=facts[0].scope_id, ids=ids)
    note_erased(facts[0].scope_id)


def _tidy(text: str) -> str:
    text = one_line(clean_text(text))
    if not text:
        raise BadFact("Write a few words first.")
    if len(text) > MOST_CHARACTERS:
        raise BadFact(f"This is {len(text):,} characters and the limit is {MOST_CHARACTERS}.")
    return text
