"""Gathering a history's material from the database, and making a context of it."""

from memory.context.selection import Context, Cost, Material, Piece, newest_that_fit, share_out
from memory.models import History
from memory.notes.reading import notes_for, pins_for
from memory.reading import read_tiling, read_uncovered, read_window
from memory.recall.search import recall
from memory.values import RecalledPassage, TurnRecord


def characters(piece: Piece) -> int:
    """Count a piece's own text, without labels or role names."""
    if isinstance(piece, TurnRecord):
        return sum(len(message.content) for message in piece.messages)
    return len(piece.text)


def read_context(history: History, max_characters: int, *, question: str | None = None) -> Context:
    """Return the context within `max_characters`: the newest pieces, or those for a question."""
    if question is not None:
        return assemble_context(history, question, max_characters, characters, max_characters)
    tiling = read_tiling(history)
    window, uncovered = read_window(history, tiling), read_uncovered(history, tiling)
    return newest_that_fit(Material(tiling.segments, window, uncovered), max_characters, characters)


def assemble_context(
    history: History,
    question: str,
    room: int,
    cost: Cost,
    recall_room: int,
    *,
    before_number: int | None = None,
) -> Context:
    """Return the context for a new message, at a total cost of at most `room`.

    With `before_number`, it holds nothing of that turn or of later ones.
    """
    tiling = read_tiling(history, before_number)
    window = read_window(history, tiling)
    pins = [
        pin
        for pin in pins_for(history)
        if before_number is None or pin.turn_number is None or pin.turn_number < before_number
    ]
    material = Material(
        tiling.segments,
        window,
        read_uncovered(history, tiling),
        pins=pins,
        notes=notes_for(history, question, before_number=window[-1].number + 1 if window else 0),
    )

    def find_passages(oldest_present: int, left: int) -> list[RecalledPassage]:
        return recall(
            history,
            question,
            previous=window[-1] if window else None,
            before_number=oldest_present,
            room=min(left, recall_room),
            cost=cost,
        )

    return share_out(material, room, cost, find_passages)
