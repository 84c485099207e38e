import uuid
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from memory.context.assembly import characters
from memory.context.selection import Material, newest_that_fit, share_out
from memory.context.shortening import shorten
from memory.values import Message, NoteRecord, RecalledPassage, SegmentRecord, TurnRecord

THEN = datetime(2023, 3, 1, tzinfo=UTC)


def turn(number, size):
    return TurnRecord(number, number, THEN, (Message("user", "t" * size),))


def segment(index, size):
    return SegmentRecord(
        uuid.uuid4(), 1, index, index * 8, index * 8 + 7, 8, THEN, THEN, "s" * size
    )


def passage(number, size):
    return RecalledPassage(1, uuid.uuid4(), number, number, THEN, 0, 0, "user", "r" * size, True, 1)


def no_recall(before_number, room):
    return []


sizes = st.lists(st.integers(1, 900), max_size=10)


@st.composite
def materials(draw):
    segments = [segment(index, size) for index, size in enumerate(draw(sizes))]
    uncovered = [turn(100 + number, size) for number, size in enumerate(draw(sizes))]
    window = [turn(200 + number, size) for number, size in enumerate([*draw(sizes), 500])]
    pins = [NoteRecord("pin", "p" * size, None, None) for size in draw(sizes)]
    notes = [NoteRecord("value", "n" * size, 1, 1) for size in draw(sizes)]
    return Material(segments, window, uncovered[::-1], pins, notes)


@given(materials(), st.integers(0, 12_000), sizes)
def test_shared_context_fits_its_room_and_is_cut_from_the_oldest_end(material, room, found):
    recalled = [passage(number, size) for number, size in enumerate(found)]
    context = share_out(material, room, characters, lambda *_: recalled)

    assert sum(map(characters, context.pieces)) <= room
    assert context.segments == material.segments[len(material.segments) - len(context.segments) :]
    numbers = [each.number for each in [*reversed(material.uncovered), *material.window]]
    assert [each.number for each in context.turns] == numbers[len(numbers) - len(context.turns) :]
    whole = (len(context.segments), len(context.turns)) == (len(material.segments), len(numbers))
    assert context.truncated == (not whole or context.shortened)
    assert context.turns or room < 200


@given(materials(), st.integers(0, 12_000))
def test_plain_context_is_the_longest_run_of_newest_pieces_that_fits(material, room):
    everything = [*material.segments, *reversed(material.uncovered), *material.window]
    context = newest_that_fit(material, room, characters)
    first = len(everything) - len(context.pieces)

    assert context.pieces == everything[first:]
    assert sum(map(characters, everything[first:])) <= room
    assert context.truncated == (first > 0)
    assert first == 0 or sum(map(characters, everything[first - 1 :])) > room


def test_a_heavy_window_leaves_the_segments_their_share():
    window = [turn(100 + number, 200) for number in range(8)]
    context = share_out(Material([segment(0, 150)], window, []), 1000, characters, no_recall)
    assert len(context.segments) == 1
    assert sum(map(characters, context.pieces)) > 800


def test_a_turn_is_not_both_given_whole_and_recalled():
    material = Material([], [turn(9, 10)], [turn(0, 10)])
    context = share_out(material, 1000, characters, lambda *_: [passage(0, 10)])
    assert ([each.number for each in context.turns], context.recalled) == ([0, 9], [])


def test_a_shortened_turn_keeps_both_ends_and_its_short_messages():
    long = Message("user", "START " + "filler " * 5000 + "END")
    shortened = shorten(
        TurnRecord(0, 0, THEN, (long, Message("assistant", "Ok."))), 300, characters
    )
    question, reply = (message.content for message in shortened.messages)
    assert question.startswith("START")
    assert question.endswith("END")
    assert "characters left out" in question
    assert reply == "Ok."


def test_a_turn_of_very_many_messages_is_shortened_too():
    crowded = TurnRecord(0, 0, THEN, (Message("user", "word " * 40),) * 64)
    assert "62 messages left out" in shorten(crowded, 500, characters).text
