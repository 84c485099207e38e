"""Gathering a history's material from the database, and making a context of it."""

from memory.context.selection import Context, Cost, Material, Piece, newest_that_fit, share_out
from memory.models import History
from memory.reading import read_tiling, read_uncovered, read_window
from memory.values import RecalledPassage, TurnRecord


def characters(piece: Piece) -> int:
    """Count a piece's own text, without labels or role names."""
    if isinstance(piece, TurnRecord):
        return sum(len(message.content) for message in piece.messages)
    return len(piece.text)


def read_context(history: History, max_characters: int, *, question: str | None = None) -> Context:
    """Return the context within `max_characters`: the newest pieces, or those for a question."""
    if question is None:
        return newest_that_fit(_read_material(history), max_characters, characters)
    return assemble_context(history, question, max_characters, characters, max_characters)


def assemble_context(
    history: History, question: str, room: int, cost: Cost, recall_room: int
) -> Context:
    """Return the context for a new message, at a total cost of at most `room`."""
    material = _read_material(history)

    def find_passages(before_number: int, left: int) -> list[RecalledPassage]:
        return []

    return share_out(material, room, cost, find_passages)


def _read_material(history: History) -> Material:
    tiling = read_tiling(history)
    return Material(tiling.segments, read_window(history, tiling), read_uncovered(history, tiling))
