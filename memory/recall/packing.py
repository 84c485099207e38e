"""Reading the text of ranked passages, and fitting the best of them into a budget."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import F

from memory.models import Turn
from memory.recall.ranking import Ranking
from memory.recall.shortlist import Shortlist
from memory.values import RecalledPassage, TurnRecord

Cost = Callable[[RecalledPassage], int]
#: A turn, its id, and its history's title.
_Source = tuple[TurnRecord, UUID, str]

_PAGE_PASSAGES = 64
#: After so many passages that didn't fit, the room counts as full.
_MOST_MISFITS = 8


@dataclass(frozen=True)
class Hit:
    passage: RecalledPassage
    message_characters: int


@dataclass(frozen=True)
class Packed:
    #: Best first.
    passages: list[RecalledPassage]
    #: Whether a relevant passage was left out.
    truncated: bool


def read_ranked(shortlist: Shortlist, ranking: Ranking, history_id: int) -> Iterator[Hit]:
    """Yield the passages best first, reading little more than the caller takes."""
    turns: dict[int, _Source] = {}
    for first in range(0, len(ranking.order), _PAGE_PASSAGES):
        page = ranking.order[first : first + _PAGE_PASSAGES]
        places = shortlist.rows[page][["history_id", "turn_id", "ordinal", "start", "end"]].tolist()
        turns |= _read_turns({place[1] for place in places} - turns.keys())
        for position, (found_in, turn_id, ordinal, start, end) in zip(page, places, strict=True):
            if turn_id not in turns:
                continue
            turn, uuid, title = turns[turn_id]
            message = turn.messages[ordinal]
            passage = RecalledPassage(
                history_id=found_in,
                turn_id=uuid,
                turn_number=turn.number,
                offset=turn.offset,
                occurred_at=message.occurred_at or turn.occurred_at,
                ordinal=ordinal,
                start=start,
                role=message.role,
                text=message.content[start:end],
                complete=end - start == len(message.content),
                score=float(ranking.relevance[position]),
                source=None if found_in == history_id else title,
            )
            yield Hit(passage, len(message.content))


def _read_turns(ids: set[int]) -> dict[int, _Source]:
    turns = Turn.objects.filter(pk__in=ids).annotate(title=F("history__title"))
    return {turn.pk: (turn.record(), turn.uuid, vars(turn)["title"]) for turn in turns}


def pack(hits: Iterable[Hit], room: int, cost: Cost, *, limit: int | None = None) -> Packed:
    """Take the best hits that fit, at most `limit` of them, and join those that touch."""
    taken: list[Hit] = []
    seen = set()
    left, misfits = room, 0
    for hit in hits:
        passage = hit.passage
        said = (passage.text, passage.role, passage.occurred_at.date())
        if said in seen:
            continue
        seen.add(said)
        if len(taken) != limit and (price := cost(passage)) <= left:
            taken.append(hit)
            left -= price
        elif (misfits := misfits + 1) == _MOST_MISFITS:
            break
    # A text can count for more tokens than its parts did.
    while (passages := _joined(taken)) and sum(map(cost, passages)) > room:
        taken.pop()
        misfits += 1
    return Packed(passages, truncated=misfits > 0)


def _joined(hits: list[Hit]) -> list[RecalledPassage]:
    """Join consecutive pieces of a message. The result takes the rank of the best of them."""
    joined: list[tuple[int, RecalledPassage]] = []
    for rank, hit in sorted(enumerate(hits), key=lambda ranked: _place(ranked[1].passage)):
        passage = hit.passage
        if joined and _place(last := joined[-1][1], len(last.text)) == _place(passage):
            text = last.text + passage.text
            complete = len(text) == hit.message_characters
            passage = replace(
                last, text=text, complete=complete, score=max(last.score, passage.score)
            )
            rank = min(rank, joined.pop()[0])
        joined.append((rank, passage))
    return [passage for _, passage in sorted(joined, key=lambda ranked: ranked[0])]


def _place(passage: RecalledPassage, further: int = 0) -> tuple[int, int, int]:
    return passage.offset, passage.ordinal, passage.start + further
