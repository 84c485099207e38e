import pytest

from memory.log import append_turn, open_history
from memory.models import History, Turn
from memory.queries import Composed
from memory.values import Message


@pytest.fixture
def turns(owner):
    history = open_history(owner, History.Kind.CHAT, "garden", title="Garden")
    return [append_turn(history, [Message("user", f"Row {number}")]) for number in range(6)]


def test_each_call_is_answered_afresh(turns):
    @Composed
    def between(start, stop):
        found = Turn.objects.filter(number__lt=stop, tokens__gt=0, number__gte=start)
        return found.order_by("number")

    assert between(1, 3) == turns[1:3]
    assert between(2, 6) == turns[2:]
    Turn.objects.filter(number=2).delete()
    assert between(1, 3) == turns[1:2]
    assert between.first(2, 3) is None
    assert list(between.iterator(3, 5)) == turns[3:5]


def test_rows_are_what_the_orm_would_give(turns, django_assert_num_queries):
    whole = Composed(lambda uuid: Turn.objects.select_related("history").filter(uuid=uuid))
    fields = ("uuid", "occurred_at", "messages", "edited")
    values = Composed(lambda uuid: Turn.objects.filter(uuid=uuid).values_list(*fields))

    for turn in turns:
        with django_assert_num_queries(1):
            [found] = whole(turn.uuid)
            assert (found.record(), found.history.title) == (turn.record(), "Garden")
        assert values(turn.uuid) == [(turn.uuid, turn.occurred_at, turn.messages, False)]


def test_keywords_and_the_number_of_arguments_are_passed_on(turns):
    @Composed
    def among(*numbers, most):
        return Turn.objects.filter(number__in=numbers).order_by("number")[:most]

    assert among(0, 1, 2, most=2) == turns[:2]
    assert among(0, 1, 2, most=3) == turns[:3]
    assert among(5, most=3) == turns[5:]


def test_text_stays_text(turns):
    named = Composed(lambda name: History.objects.filter(name=name))

    assert named("garden") == [turns[0].history]
    assert named("%s' OR '1' = '1") == []
