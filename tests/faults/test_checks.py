"""Each check of the fault run notices the damage that it is there for."""

import pytest
from django.db import connection
from django.db.models import F
from django.utils import timezone

from benchmarks.faults.checks import find_problems
from benchmarks.faults.model import reply_to
from benchmarks.faults.traffic import Ledger
from chat.models import Conversation, Exchange
from memory.log import append_turns
from memory.models import Failure, History, Scope, Segment, Turn
from tests.support.memory_fixtures import exchange, work


@pytest.fixture
def ledger(conversation, summarizer):
    messages = [f"Message {number}" for number in range(72)]
    entries = [(exchange(message, reply_to(message)), timezone.now()) for message in messages]
    append_turns(conversation.history, entries)
    work()
    ledger = Ledger(dict.fromkeys(messages, conversation.history.name), {"Message 3": 3})
    assert find_problems(ledger) == {}
    return ledger


def leave(message, state):
    Exchange.objects.create(conversation=Conversation.objects.get(), message=message, state=state)


def cut_a_reply():
    turn = Turn.objects.get(number=5)
    turn.set_messages(exchange("Message 5", reply_to("Message 5")[:-9]))
    turn.save()


def park():
    Failure.objects.create(history=History.objects.get(), level=1, index=9, attempts=3)


DAMAGE = {
    "messages_are_there_once": [
        lambda ledger: ledger.acknowledged.update(Lost=History.objects.get().name),
        lambda ledger: ledger.acknowledged.update({"Message 1": "another chat"}),
        lambda ledger: leave("Message 1", "failed"),
    ],
    "replies_have_ended_whole": [
        lambda ledger: leave("Stuck", "running"),
        lambda ledger: leave("Passed over", "waiting"),
        lambda ledger: cut_a_reply(),
    ],
    "offsets_have_no_gap": [
        lambda ledger: Scope.objects.update(next_offset=F("next_offset") + 1),
        lambda ledger: Turn.objects.filter(number=71).update(offset=72),
        lambda ledger: Turn.objects.filter(number=71).update(number=72),
        lambda ledger: ledger.offsets.update({"Message 3": 4}),
    ],
    "tree_is_whole": [
        lambda ledger: Segment.objects.filter(level=1, index=3).delete(),
        lambda ledger: Segment.objects.filter(level=2).delete(),
        lambda ledger: Segment.objects.filter(level=2).update(covered=56),
        lambda ledger: Segment.objects.filter(level=2).update(stale=True),
    ],
    "formed_reaches_stored": [
        lambda ledger: History.objects.update(unformed_offset=70),
        lambda ledger: Turn.objects.filter(number=71).update(indexed=False),
        lambda ledger: park(),
    ],
    "no_request_crashed": [lambda ledger: ledger.statuses.update([500])],
}


@pytest.mark.parametrize(
    ("check", "damage"), [(check, damage) for check in DAMAGE for damage in DAMAGE[check]]
)
def test_damage_fails_its_own_check_and_no_other(ledger, check, damage):
    damage(ledger)
    assert list(find_problems(ledger)) == [check]


def test_row_that_has_lost_its_parent_makes_an_sqlite_file_unsound(ledger):
    Segment.objects.filter(level=2).update(history=10**9)
    found = find_problems(ledger)
    Segment.objects.filter(level=2).delete()
    assert ("file_is_sound" in found) == (connection.vendor == "sqlite")
