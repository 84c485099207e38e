"""Spellings that a search must bridge, phrases, and bringing an old index up to date."""

import unicodedata

import pytest

from memory.log import append_turn
from memory.models import Scope
from memory.recall.models import Passage
from memory.recall.search import find_turns
from tests.support.memory_fixtures import exchange, work

HASH = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"


def found(history, query, **page):
    work()
    return find_turns(history.scope, query, **{"limit": 20} | page)


@pytest.mark.parametrize(
    ("said", "query", "marked"),
    [
        ("Ask Søren", "soren", "Søren"),
        ("From Łódź", "lodz", "Łódź"),
        ("나는 집에 간다", "집", "집"),
        ("ねこが好き", "ね", "ね"),
        ("这是我的猫", "我", "我"),
        ("ﾃﾞｰﾀを送る", "データ", "ﾃﾞｰﾀ"),
        (unicodedata.normalize("NFD", "ガイド 한글"), "한글", unicodedata.normalize("NFD", "한글")),
        ("データを送る", unicodedata.normalize("NFD", "データ"), "データ"),
        ("Die Donau\u00adfahrt", "donaufahrt", "Donau\u00adfahrt"),
        ("x1," * 190 + HASH + ",x1" * 190, HASH, HASH),
        ("C or C++?", "c++", "C++"),
    ],
    ids=range(11),
)
def test_a_word_is_found_however_it_was_written(history, said, query, marked):
    append_turn(history, exchange(said))
    append_turn(history, exchange("Vitamin C, and C#."))
    (one,) = found(history, query)
    assert [one.text[start:end] for start, end in one.matches] == [marked]


def test_a_turn_with_the_very_sentence_is_first_and_quotes_ask_for_it(history):
    sentence = "the key is under the blue pot"
    append_turn(history, exchange(f"{'Filler words. ' * 200}The key is, under the blue pot."))
    for _ in range(50):
        append_turn(history, exchange("The blue key is under the pot."))
    first, *others = found(history, sentence, limit=3)
    assert [one.turn_number for one in (first, *others)] == [0, 50, 49]
    assert first.start + first.matches[0][0] == 2_800
    assert [one.turn_number for one in found(history, sentence, limit=2, skip=2)] == [49, 48]
    assert [one.turn_number for one in found(history, f"“{sentence}”")] == [0]


@pytest.mark.parametrize("stale", [{"terms": b""}, {"end": 3}], ids=["terms", "cuts"])
def test_an_index_of_older_rules_is_renewed_in_the_background(history, stale):
    append_turn(history, exchange("Ask Søren"))
    work()
    Passage.objects.update(**stale)
    assert not found(history, "soren")
    Scope.objects.update(reindex_below=1)
    assert len(found(history, "soren")) == 1
    assert Scope.objects.get().reindex_below == 0
