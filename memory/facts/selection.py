"""Which facts hold, and which of them a chat is told."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from django.db.models import Q, QuerySet

from memory.facts.models import Fact
from memory.facts.statements import statements_in
from memory.facts.topics import MANY, subject_of, tells_of_a_change
from memory.models import History
from memory.reach import heard_in
from memory.text.cues import content_words
from memory.values import FactRecord, RecalledPassage

#: The newest that are read. Far fewer fit a prompt.
MOST_FACTS = 1_000
_NEVER_LEFT_OUT = ("health", "diet", "name")


@dataclass(frozen=True)
class Known:
    #: The most wanted first.
    facts: list[FactRecord] = field(default_factory=list)
    #: The history and number of each turn that states what no longer holds.
    outdated: frozenset[tuple[int | None, int | None]] = frozenset()

    def without_the_outdated(self, passage: RecalledPassage) -> RecalledPassage | None:
        """Leave out of another chat's passage what would bring an old or removed fact back."""
        if passage.source is None or (passage.history_id, passage.turn_number) not in self.outdated:
            return passage
        if passage.role != "user":
            return None
        text, holding = passage.text, {fact.text for fact in self.facts}
        for statement in statements_in(passage.text):
            if statement.text not in holding:
                if statement.text not in text:
                    return None
                text = text.replace(statement.text, "…")
        return replace(passage, text=text) if content_words(text) else None


def newest_first(facts: QuerySet[Fact]) -> list[Fact]:
    ordered = facts.order_by("-stated_at", "-ordinal", "-position", "-pk")
    return list(ordered.select_related("turn").defer("turn__messages")[:MOST_FACTS])


def still_true(newest: Iterable[Fact]) -> list[Fact]:
    """Leave out those that were removed, said again or replaced."""
    holding: list[Fact] = []
    singles: dict[str, int] = {}
    said: set[str] = set()
    changes: list[tuple[Fact, frozenset[str]]] = []
    for fact in (one for one in newest if not one.removed):
        subject, turn = subject_of(fact.text), fact.turn_id or -fact.pk
        if fact.topic in MANY:
            # An allergy to two things isn't ended by outgrowing one.
            shared = max(len(subject) / (1 if fact.topic == "health" else 2), 1)
            replaced = any(
                len(subject & words) >= shared
                and later.topic == fact.topic
                and later.turn_id != turn
                for later, words in changes
            )
            if tells_of_a_change(fact.text):
                changes.append((fact, subject))
        else:
            # Two statements in one turn add to each other.
            replaced = singles.setdefault(fact.topic, turn) != turn
        if not replaced and fact.text.casefold() not in said:
            holding.append(fact)
        said.add(fact.text.casefold())
    return holding


def known_in(history: History, question: str, before_number: int) -> Known:
    if history.isolated or history.kind != History.Kind.CHAT:
        return Known()
    heard = Q(turn__history__in=heard_in(history)) | Q(turn=None, scope__recall_across_chats=True)
    unsaid = Q(turn__history=history, turn__number__gte=before_number)
    facts = newest_first(Fact.objects.filter(heard, scope=history.scope_id).exclude(unsaid))
    sent = [fact for fact in still_true(facts) if not fact.switched_off]
    asked = subject_of(question[:2_000]) if sent else frozenset()
    sent.sort(
        key=lambda one: (
            one.topic not in _NEVER_LEFT_OUT,
            not asked & subject_of(one.text),
            one.topic in MANY,
        )
    )
    texts = {fact.text.casefold() for fact in sent if not fact.edited}
    outdated = (fact.record() for fact in facts if fact.text.casefold() not in texts)
    places = frozenset((fact.history_id, fact.turn_number) for fact in outdated)
    return Known([fact.record() for fact in sent], places)
