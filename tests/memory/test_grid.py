from collections import namedtuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.grid import Cell, cell_of, due_cells, tile, unblocked

Stored = namedtuple("Stored", "level index")


def tiling(stop, written):
    def find(level, indexes):
        return [Stored(level, index) for index in indexes if Cell(level, index) in written]

    tiles, gaps = tile(stop, find)
    return [cell_of(each) for each in tiles], gaps


def due(stop, written):
    tiles, gaps = tiling(stop, written)
    bare = {Cell(1, number // 8) for gap in gaps for number in gap}
    return due_cells(stop, tiles=tiles, bare=bare)


@pytest.mark.parametrize(
    ("turns", "written", "segments", "verbatim"),
    [(15, 0, 0, 15), (16, 1, 1, 8), (20, 1, 1, 12), (72, 9, 1, 8), (10_000, 1426, 10, 8)],
)
def test_a_finished_tree_has_the_documented_shape(turns, written, segments, verbatim):
    everything = set(due(turns - 8, set()))
    tiles, gaps = tiling(turns - 8, everything)
    assert (len(everything), len(tiles)) == (written, segments)
    assert sum(map(len, gaps)) + 8 == verbatim


any_cells = st.sets(st.builds(Cell, st.integers(1, 3), st.integers(0, 20)), max_size=60)


@given(st.integers(0, 1500), any_cells)
def test_each_turn_is_stood_for_once_whatever_is_written(stop, written):
    tiles, gaps = tiling(stop, written)
    spans = [cell.numbers for cell in tiles] + gaps
    assert sorted(number for span in spans for number in span) == list(range(stop))


@given(st.integers(0, 1500), any_cells)
def test_no_tile_has_a_usable_segment_above_it(stop, written):
    for cell in tiling(stop, written)[0]:
        assert written.isdisjoint(cell.parent.and_above(stop))


@given(st.integers(0, 1500), any_cells)
def test_writing_what_is_due_leaves_nothing_due(stop, written):
    work = due(stop, written)
    assert written.isdisjoint(work)
    for position, cell in enumerate(work):
        assert set(cell.children).isdisjoint(work[position:])
    assert due(stop, written | set(work)) == []


def test_a_held_cell_blocks_only_its_ancestors():
    work = due(1024, set())
    passed = set(work) - set(unblocked(work, {Cell(1, 9)}))
    assert passed == {Cell(1, 9), Cell(2, 1), Cell(3, 0)}
