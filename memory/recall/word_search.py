"""Searching all of a person's chats for words, as a search page does."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from memory.models import Scope
from memory.recall.index_cache import Shelf, read_shelf
from memory.recall.models import SHARED_SHELF, Passage
from memory.recall.terms import all_terms, function_terms, word_terms
from memory.text import clean_text
from memory.values import Role

_MOST_QUERY_CHARACTERS = 500


@dataclass(frozen=True)
class FoundTurn:
    """A turn that holds every word searched for, shown by its best passage."""

    history_id: int
    title: str
    turn_number: int
    occurred_at: datetime
    #: The message's position in its turn, and the passage's first character in the message.
    ordinal: int
    start: int
    role: Role
    text: str
    #: Where each match starts and ends in `text`, in order and never overlapping.
    matches: tuple[tuple[int, int], ...]


def find_turns(scope: Scope, query: str, *, limit: int, skip: int = 0) -> list[FoundTurn]:
    """Return the turns of the scope's chats that hold every word of `query`, newest first.

    Case, accents and English endings don't matter. Words as common as "the" count only when
    there are no others.
    """
    if not (keys := keys_of(query)):
        return []
    if not (shelf := read_shelf(scope.pk, SHARED_SHELF)):
        return []
    ids = shelf.column("id")[_shown(scope, shelf, _best_passages(shelf, keys))]
    ids = ids[skip : skip + limit].tolist()
    passages = Passage.objects.select_related("turn__history").in_bulk(ids)
    found = (_show(passages[pk], keys) for pk in ids if pk in passages)
    # A passage with nothing to mark was found only because two words share a hash.
    return [turn for turn in found if turn.matches]


def keys_of(query: str) -> set[int]:
    query = clean_text(query[:_MOST_QUERY_CHARACTERS])
    return {term.key for term in list(word_terms(query)) or function_terms(query)}


def _best_passages(shelf: Shelf, keys: set[int]) -> NDArray[np.int64]:
    """Return one passage of each matching turn: the first that holds the most keys."""
    turn_ids = shelf.column("turn_id")
    held = np.zeros(len(shelf), np.int32)
    matching = np.ones(len(shelf), bool)
    for key in keys:
        holds = shelf.holding(key)
        held += holds
        matching &= np.isin(turn_ids, turn_ids[holds])
    best_first = np.flatnonzero(matching)[np.argsort(-held[matching], kind="stable")]
    best = best_first[np.unique(turn_ids[best_first], return_index=True)[1]]
    return best[np.lexsort((turn_ids[best], shelf.column("day")[best]))[::-1]]


def _shown(scope: Scope, shelf: Shelf, found: NDArray[np.int64]) -> NDArray[np.int64]:
    """Leave out temporary chats, and show a turn that branches share in the oldest that has it."""
    special = scope.histories.exclude(family="", expires_at=None).in_bulk()
    histories, numbers = shelf.column("history_id")[found], shelf.column("turn_number")[found]
    keep = ~np.isin(histories, list(special))
    places = np.flatnonzero(~keep)
    seen = set()
    for at in places[np.argsort(histories[places], kind="stable")]:
        history, number = special[histories[at]], int(numbers[at])
        turn = history.author_of(number), number
        if not history.expires_at and turn not in seen:
            keep[at] = True
            seen.add(turn)
    return found[keep]


def _show(passage: Passage, keys: set[int]) -> FoundTurn:
    turn = passage.turn
    message = turn.record().messages[passage.ordinal]
    text = message.content[passage.start : passage.end]
    return FoundTurn(
        history_id=turn.history_id,
        title=turn.history.title,
        turn_number=turn.number,
        occurred_at=message.occurred_at or turn.occurred_at,
        ordinal=passage.ordinal,
        start=passage.start,
        role=message.role,
        text=text,
        matches=matches_in(text, keys),
    )


def matches_in(text: str, keys: set[int]) -> tuple[tuple[int, int], ...]:
    terms = [term for term in (*all_terms(text), *function_terms(text)) if term.key in keys]
    spans: list[tuple[int, int]] = []
    for _, start, end in sorted(terms, key=lambda term: term.start):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return tuple(spans)
