import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from memory.context.assembly import characters
from memory.context.cuts import shorten
from memory.context.selection import newest_that_fit, share_out
from memory.context.timeline import Coarse, refine
from memory.grid import Cell, cell_of, tile
from memory.text.fences import code_blocks
from memory.values import Message, NoteRecord, RecalledPassage, SegmentRecord, TurnRecord

THEN = datetime(2023, 3, 1, tzinfo=UTC)


def turn(number, size):
    return TurnRecord(number, number, THEN, (Message("user", "t" * size),))


def segment(index, size, level=1):
    numbers = Cell(level, index).numbers
    return SegmentRecord(
        uuid.UUID(int=0),
        level,
        index,
        numbers[0],
        numbers[-1],
        len(numbers),
        THEN,
        THEN,
        "s" * size,
    )


def passage(number, size):
    return RecalledPassage(1, uuid.uuid4(), number, number, THEN, 0, 0, "user", "t" * size, True, 1)


def coarse(segments, window, uncovered=()):
    return Coarse(segments, window, lambda: reversed(uncovered))


@dataclass
class Material:
    coarse: Coarse
    pins: list = field(default_factory=list)
    wishes: list = field(default_factory=list)
    corrections: list = field(default_factory=list)
    noted: list = field(default_factory=list)
    found: list = field(default_factory=list)
    about_whole_chat: bool = False
    has_subject: bool = True

    def under(self, segment):
        return []

    facts = ()

    def files(self, purse):
        return []

    def notes(self, timeline):
        return self.noted

    def details(self, timeline):
        return []

    def recall(self, timeline, room):
        return self.found

    @property
    def turns(self):
        return [*reversed(list(self.coarse.uncovered())), *self.coarse.window]


size = st.integers(1, 900) | st.integers(1, 20_000)
sizes = st.lists(size, max_size=10)


@st.composite
def materials(draw):
    segments = [segment(index, size) for index, size in enumerate(draw(sizes))]
    uncovered = [turn(100 + at, size) for at, size in enumerate(draw(sizes) + draw(sizes))]
    window = [turn(200 + at, size) for at, size in enumerate([*draw(sizes), draw(size)])]
    return Material(
        coarse(segments, window, uncovered),
        pins=[NoteRecord("pin", "p" * size, None, None) for size in draw(sizes)],
        noted=[NoteRecord("value", "n" * size, 1, 1) for size in draw(sizes)],
        found=[passage(number, size) for number, size in enumerate(draw(sizes))],
    )


@given(materials(), st.integers(0, 40_000))
def test_shared_context_fits_its_room_and_is_cut_from_the_oldest_end(material, room):
    context = share_out(material, room, characters, room // 2)

    assert sum(map(characters, context.pieces)) <= room
    segments, turns = material.coarse.segments, material.turns
    kept = [each.index for each in [*context.cut_segments, *context.segments]]
    assert kept == [each.index for each in segments]
    numbers = [each.number for each in turns]
    assert [each.number for each in context.turns] == numbers[len(numbers) - len(context.turns) :]
    assert context.truncated == ((context.segments, context.turns) != (segments, turns))
    assert context.shortened_turns == [one.number for one in context.turns if one not in turns]
    assert context.turns or room < 300


@given(materials(), st.integers(500, 40_000))
def test_nothing_is_left_out_while_much_of_the_room_is_unused(material, room):
    context = share_out(material, room, characters, room // 2)
    assert not context.truncated or sum(map(characters, context.pieces)) > room * 0.85


@given(materials(), st.integers(0, 12_000))
def test_plain_context_is_the_longest_run_of_newest_pieces_that_fits(material, room):
    everything = [*material.coarse.segments, *material.turns]
    context = newest_that_fit(material.coarse, room, characters)
    first = len(everything) - len(context.pieces)

    assert context.pieces == everything[first:]
    assert sum(map(characters, everything[first:])) <= room
    assert context.truncated == (first > 0)
    assert first == 0 or sum(map(characters, everything[first - 1 :])) > room


def timeline_of(turn_sizes, room):
    """The timeline of a history whose every summary is written."""
    turns = [turn(number, size) for number, size in enumerate(turn_sizes)]

    def under(above):
        cell = cell_of(above)
        if cell.level == 1:
            return turns[cell.numbers.start : cell.numbers.stop]
        return [segment(child.position, 100, child.level) for child in cell.children]

    tiles, _ = tile(max(len(turns) - 8, 0), lambda level, at: [segment(i, 100, level) for i in at])
    rest = turns[cell_of(tiles[-1]).numbers.stop if tiles else 0 :]
    return refine([*tiles, *rest], room, characters, under)


@given(st.lists(size, min_size=1, max_size=5), st.integers(1, 200), st.integers(0, 60_000), size)
def test_timeline_stands_for_each_turn_once_and_more_room_never_gives_less(said, count, room, more):
    turn_sizes = [20 + said[number % len(said)] // (1 + number % 7) for number in range(count)]
    timeline, roomier = timeline_of(turn_sizes, room), timeline_of(turn_sizes, room + more)

    covered = [number for one in timeline.segments for number in cell_of(one).numbers]
    assert covered + [one.number for one in timeline.turns] == list(range(count))
    coarsest = sum(map(characters, timeline_of(turn_sizes, 0).entries))
    assert sum(map(characters, timeline.entries)) <= max(room, coarsest)
    assert len(roomier.entries) >= len(timeline.entries)
    assert roomier.whole_turns >= timeline.whole_turns
    assert timeline_of(turn_sizes, sum(turn_sizes)).whole_turns == set(range(count))


def test_a_large_turn_is_no_wall_to_the_turns_behind_it():
    timeline = timeline_of([50] * 20 + [90_000] + [50] * 20, 8000)
    assert timeline.shortened == {20}
    assert timeline.whole_turns == set(range(41)) - {20}


def test_a_heavy_window_leaves_the_segments_their_share():
    window = [turn(100 + number, 200) for number in range(8)]
    context = share_out(Material(coarse([segment(0, 150)], window)), 1000, characters)
    assert len(context.segments) == 1
    assert sum(map(characters, context.pieces)) > 800


def test_a_turn_is_not_both_given_whole_and_recalled():
    material = Material(coarse([], [turn(9, 10)], [turn(0, 10)]), found=[passage(0, 10)])
    context = share_out(material, 1000, characters)
    assert ([each.number for each in context.turns], context.recalled) == ([0, 9], [])


def test_corrections_that_outgrow_their_share_are_all_there_in_part():
    corrections = [NoteRecord("correction", "c" * 900, 8 * at, 0, turns=8) for at in range(5)]
    material = Material(coarse([], [turn(99, 10)]), corrections=corrections)
    context = share_out(material, 3000, characters)
    assert [one.turn_number for one in context.standing] == [0, 8, 16, 24, 32]


@given(st.integers(60, 700), st.sampled_from(["```", "~~~~"]))
def test_shortening_leaves_no_fence_open(room, fence):
    block = f"Then:\n{fence}python\n" + "x = 1\n" * 20 + f"{fence}\n"
    text = shorten(TurnRecord(0, 0, THEN, (Message("user", block * 6),)), room, characters).text
    blocks = code_blocks(text)
    assert all(text[one.start : one.end].count(fence) == 2 for one in blocks)
    assert not any(one.start < text.index("characters left out") < one.end for one in blocks)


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
