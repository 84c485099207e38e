"""The one way in to recall. No search calls a language model or waits for the worker."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet

from memory.models import History, Scope
from memory.queries import Composed
from memory.recall import embedding
from memory.recall.finding import FoundTurn, find_turns
from memory.recall.models import SHARED_SHELF, shelf_of
from memory.recall.packing import Cost, Hit, pack, read_ranked
from memory.recall.query import read_query
from memory.recall.ranking import rank
from memory.recall.shelves import read_shelf, sweep
from memory.recall.shortlist import nominate, read_shortlist
from memory.values import RecalledPassage, Role, TurnRecord

__all__ = ["FoundTurn", "Results", "find_passages", "find_turns", "recall", "sweep"]

_EVERY_ROLE: tuple[Role, ...] = ("user", "assistant")


@dataclass(frozen=True)
class Results:
    #: Best first.
    passages: list[RecalledPassage]
    #: Whether a relevant passage was left out, for want of room or over the limit.
    truncated: bool
    #: Whether a model is set but couldn't be had, so that words alone served.
    degraded: bool


def recall(
    history: History,
    question: str,
    *,
    previous: TurnRecord | None,
    before_number: int,
    room: int,
    cost: Cost,
) -> list[RecalledPassage]:
    """Return the passages that bear on `question`, oldest first, costing at most `room` in all.

    They come from this history's turns below `before_number` and from the owner's other
    chats, unless the owner has turned that off. `previous` is the turn that a follow-up such as
    "and the second one?" refers to.
    """
    if room <= 0 or not question:
        return []
    across = shelf_of(history) == SHARED_SHELF and any(_recalls_across_chats(history.scope_id))
    hits = _search(history, question, previous, before_number, across, _EVERY_ROLE)
    return sorted(
        pack(hits, room, cost).passages,
        key=lambda passage: (passage.occurred_at, passage.offset, passage.ordinal, passage.start),
    )


def find_passages(
    history: History,
    question: str,
    *,
    room: int,
    cost: Cost,
    limit: int,
    roles: Collection[Role] = _EVERY_ROLE,
) -> Results:
    """Return the best passages by `roles` from all of one history, its window included."""
    packed = pack(_search(history, question, None, None, False, roles), room, cost, limit=limit)
    degraded = bool(embedding.model_key()) and embedding.local_encoder() is None
    return Results(packed.passages, packed.truncated, degraded)


@Composed
def _recalls_across_chats(scope_id: int) -> QuerySet[Scope, bool]:
    return Scope.objects.filter(pk=scope_id).values_list("recall_across_chats", flat=True)


def _search(
    history: History,
    question: str,
    previous: TurnRecord | None,
    before_number: int | None,
    across: bool,
    roles: Collection[Role],
) -> Iterator[Hit]:
    shelf = read_shelf(history.scope_id, shelf_of(history))
    if not shelf:
        return
    own = shelf.column("history_id") == history.pk
    others = ~own & across
    if before_number is not None:
        own &= shelf.column("turn_number") < before_number
    query = read_query(question, previous, shelf) if own.any() or others.any() else None
    if query is None:
        return
    if shortlist := read_shortlist(nominate(shelf, query, own=own, others=others), query):
        rows = shortlist.rows
        ranking = rank(
            shortlist,
            query,
            elsewhere=rows["history_id"] != history.pk,
            wanted=np.where(rows["from_user"], "user" in roles, "assistant" in roles),
        )
        yield from read_ranked(shortlist, ranking, history.pk)
