from datetime import UTC, datetime

import pytest

from memory.forgetting import delete_turns
from memory.log import open_history
from memory.models import History
from memory.recall.search import find_turns
from tests.memory.recall.talk import SMALL_TALK, chat, say


def marked(found):
    return [found.text[start:end] for start, end in found.matches]


@pytest.mark.parametrize(
    ("text", "query", "marks"),
    [
        ("Two KAYAKS and a kayak.", "kayak", ["KAYAKS", "kayak"]),
        ("Große Reunión en Cádiz", "cadiz reunion", ["Reunión", "Cádiz"]),
        ("Cafe\u0301 at nine", "café", ["Cafe\u0301"]),
        ("Chase INV-2291-B.", "2291", ["2291"]),
        ("我下周去北京大学。", "北京大学", ["北京大学"]),
        ("我的猫叫年糕。", "猫", ["猫"]),
        ("मेरा पासपोर्ट दराज़ में है", "पासपोर्ट", ["पासपोर्ट"]),
        ("To be or not to be", "to be", ["To be"]),
        ("Ask Will about IT.", "IT", ["IT"]),
    ],
)
def test_matches_are_marked(history, text, query, marks):
    say(history, "Nothing here.", text)
    (found,) = find_turns(history.scope, query, limit=5)
    assert (found.turn_number, found.role, marked(found)) == (1, "user", marks)


@pytest.mark.parametrize("query", ["", " ", '"', "zebra", "rice zebra", "\x00\ud800", "x" * 600])
def test_a_query_that_matches_nothing_finds_nothing(history, query):
    say(history, *SMALL_TALK)
    assert find_turns(history.scope, query, limit=5) == []


def test_the_words_may_be_anywhere_in_the_turn(history):
    say(history, *SMALL_TALK)
    (found,) = find_turns(history.scope, "printer paper rollers", limit=5)
    assert (found.role, marked(found)) == ("assistant", ["paper", "rollers"])


def test_all_of_ones_chats_are_searched_newest_first(owner, stranger):
    for year, name in [(2024, "middle"), (2025, "new"), (2023, "old")]:
        history = chat(owner, name, isolated=name == "old")
        say(history, "A kayak.", at=datetime(year, 1, 1, tzinfo=UTC))
    say(chat(stranger, "theirs"), "A kayak.")
    say(open_history(owner, History.Kind.SUBJECT, "noor"), "A kayak.")

    def titles(**page):
        return [found.title for found in find_turns(history.scope, "kayak", **page)]

    assert titles(limit=9) == ["New", "Middle", "Old"]
    assert titles(limit=1, skip=1) == ["Middle"]


def test_a_deleted_turn_is_not_found(history):
    say(history, "A kayak.")
    assert find_turns(history.scope, "kayak", limit=5)
    delete_turns(history, [0])
    assert find_turns(history.scope, "kayak", limit=5) == []
