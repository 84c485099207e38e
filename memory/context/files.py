"""What a prompt has of the files within its reach.

A file *in hand* goes whole if it fits, and else as its outline and its best parts. Those are the
new message's files, pinned ones, the window's, a project's, and any that the message names.
Of all others, only passages that bear on the message are recalled.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain

from django.db.models import Q

from memory.context import shares
from memory.context.pictures import choose_pictures
from memory.context.pieces import Purse
from memory.files.models import Excerpt, File
from memory.files.passages import Source, sources_for
from memory.models import History
from memory.recall.file_search import Ranked, rank_excerpts
from memory.recall.query import asking_part
from memory.text.tokens import first_tokens
from memory.values import FilePassage, TurnRecord

#: Few texts have more, so a longer one needn't be read to know that it won't fit.
_CHARACTERS_A_TOKEN = 8
_LEAST_EXCERPT_TOKENS = 100
_LEAST_ROOM_TOKENS = 400
_RARE_EXCERPTS = 12
_RELEVANT = {"message": 0.2, "chat": 0.22, "project": 0.3, "other chat": 0.5}
#: With a match this good, the rest of the room isn't filled with samples.
_CLEARLY_RELEVANT = 0.5
_MOST_RECALLED = 12
_MOST_RECALLED_OF_A_FILE = 6

_PLACE = re.compile(
    r"\b(?P<unit>pages?|pp?\.|p[aá]ginas?|seiten?|lines?|l[ií]neas?|rows?) ?(?P<first>\d{1,9})"
    r"(?:(?: ?[-–] ?| to | and )(?P<last>\d{1,9}))?",
    re.IGNORECASE,
)
_ASKS_FOR_TROUBLE = re.compile(
    r"\b(?:wrong|errors?|fail\w*|crash\w*|exceptions?|unusual|anomal\w+|fall[oó]|fehler)\b",
    re.IGNORECASE,
)


class Files:
    """One history's files, for one message."""

    def __init__(
        self,
        history: History,
        question: str,
        window: Sequence[TurnRecord] = (),
        *,
        attached: Sequence[str] = (),
        before_number: int,
        sees: bool = False,
    ) -> None:
        self._history, self._question, self._sees = history, question, sees
        self._asking = asking_part(question)
        self._previous = window[-1] if window and not attached else None
        self._in_window = {turn.number for turn in window}
        self._sources = sources_for(history, attached, before_number)

    def __bool__(self) -> bool:
        return bool(self._sources)

    def take(self, purse: Purse, spare: int) -> list[FilePassage]:
        """Pay for what is chosen. Files that are whole may also use the `spare` room."""
        new = [one for one in self._sources if one.origin == "message"]
        earlier = [one for one in self._sources if one not in new and self._is_in_hand(one)]
        earlier.sort(key=lambda one: not (one.is_named_in(self._asking) or one.pinned))
        others = [one for one in self._sources if one not in new and one not in earlier]
        floor = purse.left - max(purse.allowance(shares.FILES), min(spare, purse.left))
        taken: list[FilePassage] = []
        with suppress(File.DoesNotExist):
            taken += purse.take_any(
                choose_pictures(new + earlier, others, self._question, sees=self._sees),
                purse.left - floor,
            )
            taken += self._in_hand(new, purse, floor, shares.NEW_FILE_PARTS)
            taken += self._in_hand(earlier, purse, floor, shares.FILE_PARTS)
            room = min(purse.allowance(shares.FILE_PARTS), purse.left - floor)
            taken += self._recall(others, purse, room)
            # However little room there is, the model should know what it was sent.
            told = {passage.file.id for passage in taken}
            untold = (one.passage("named") for one in new if str(one.file.uuid) not in told)
            taken += purse.take_any(untold, purse.left)
        return taken

    def search(self, purse: Purse) -> list[FilePassage]:
        """Return the passages that bear on the question, from any file."""
        with suppress(File.DoesNotExist):
            return self._recall(self._sources, purse, purse.left)
        return []

    def _is_in_hand(self, source: Source) -> bool:
        in_window = source.origin == "chat" and source.turn_number in self._in_window
        if in_window or source.pinned or source.origin == "project":
            return True
        return source.is_named_in(self._asking)

    @cached_property
    def _ranked(self) -> dict[int, list[Ranked]] | None:
        if not self._question.strip():
            return None
        file_ids = [source.file_id for source in self._sources]
        return rank_excerpts(self._history.scope_id, file_ids, self._question, self._previous)

    def _relevant(self, source: Source) -> list[Ranked]:
        ranked = (self._ranked or {}).get(source.file_id, [])
        return [one for one in ranked if one.relevance >= _RELEVANT[source.origin]]

    def _in_hand(
        self, sources: Sequence[Source], purse: Purse, floor: int, share: float
    ) -> Iterator[FilePassage]:
        texts = [one for one in sources[: shares.MOST_FILES_IN_HAND] if one.file.piece_count]
        large: list[Source] = []
        # The smallest first, each leaving some room for those after it.
        for done, source in enumerate(sorted(texts, key=lambda one: one.file.characters), 1):
            waiting = len(texts) - done + len(large)
            room = purse.left - floor
            room -= min(waiting * _LEAST_ROOM_TOKENS, room // 2)
            fits = source.file.characters <= room * _CHARACTERS_A_TOKEN
            whole = list(source.quote_all(source.excerpts, "whole")) if fits else []
            if whole and purse.price(whole) <= room:
                yield from purse.take_any(whole, room)
            else:
                large.append(source)
        room = min(purse.allowance(share), purse.left - floor)
        large.sort(key=lambda one: -max((hit.relevance for hit in self._relevant(one)), default=0))
        large = large[: max(room // _LEAST_ROOM_TOKENS, 1)]
        floor = purse.left - room
        for done, source in enumerate(large):
            yield from self._in_part(source, purse, (purse.left - floor) // (len(large) - done))

    def _in_part(self, source: Source, purse: Purse, room: int) -> list[FilePassage]:
        floor = purse.left - room
        outline = source.passage("outline", text=_shortened(source.file.outline, room // 6))
        if not purse.take_any([outline], room):
            return []
        positions = self._positions(source, room // _LEAST_EXCERPT_TOKENS + 1)
        return [outline, *take_excerpts(source, positions, purse, purse.left - floor)]

    def _positions(self, source: Source, most: int) -> list[int]:
        """Return the excerpts that are worth sending, the most wanted first."""
        is_new = source.origin == "message"
        relevant = self._relevant(source)
        best = [one.position for one in relevant]
        named = self._named_places(source, most)
        beside = [position + step for position in best[:3] for step in (1, -1)]
        if not is_new and (self._ranked is None or (source.origin == "project" and not named)):
            return list(dict.fromkeys([*best[:3], *beside, *best]))[:most]
        rare, count = _rare(source), source.file.piece_count
        weak = [one.position for one in (self._ranked or {}).get(source.file_id, [])]
        wanted = [*named, *best[:1], *rare[:2], *best[1:3], 0, *rare, *beside, *best[3 : most // 2]]
        if not any(one.relevance >= _CLEARLY_RELEVANT for one in relevant) and not named:
            # Of a log, more of the same says nothing.
            samples = () if rare else _spread(count, most)
            wanted += [*weak[: most // 4], count - 1, *samples]
        return list(dict.fromkeys(wanted + best))[:most]

    def _named_places(self, source: Source, most: int) -> list[int]:
        places = Q(pk=None)
        for named in _PLACE.finditer(self._asking):
            if (named["unit"][0].lower() in "ps") == (source.file.unit == "page"):
                first = int(named["first"])
                places |= Q(last__gte=first, first__lte=int(named["last"] or first))
        if len(places) == 1:
            return []
        return list(source.excerpts.filter(places).values_list("position", flat=True)[:most])

    def _recall(self, sources: Sequence[Source], purse: Purse, room: int) -> list[FilePassage]:
        found = [
            (hit.relevance, source, hit.position)
            for source in sources
            for hit in self._relevant(source)[:_MOST_RECALLED_OF_A_FILE]
        ]
        if _ASKS_FOR_TROUBLE.search(self._asking):
            own = [one for one in sources if one.origin != "other chat"]
            found += [
                (_CLEARLY_RELEVANT, source, position)
                for source in own[: shares.MOST_FILES_IN_HAND]
                for position in _rare(source)[:2]
            ]
        wanted: dict[Source, list[int]] = {}
        for _, source, position in sorted(found, key=lambda one: -one[0])[:_MOST_RECALLED]:
            wanted.setdefault(source, []).append(position)
        floor = purse.left - room
        return list(
            chain.from_iterable(
                take_excerpts(source, positions, purse, purse.left - floor)
                for source, positions in wanted.items()
            )
        )


def take_excerpts(
    source: Source, positions: Sequence[int], purse: Purse, room: int
) -> list[FilePassage]:
    """Pay for as many as fit `room`, in the order given, and return them in the file's order."""
    rows = {one.position: one for one in source.excerpts.filter(position__in=positions)}
    chosen: list[Excerpt] = []
    left = room
    for excerpt in filter(None, map(rows.get, dict.fromkeys(positions))):
        if (price := purse.cost(source.quote([excerpt]))) <= left:
            chosen.append(excerpt)
            left -= price
    return purse.take_any(source.quote_all(chosen), room)


def _rare(source: Source) -> list[int]:
    odd = source.excerpts.filter(oddness__gt=0).order_by("-oddness")
    # A text's first lines are all new, and that makes none of them rare.
    return list(odd.exclude(position=0).values_list("position", flat=True)[:_RARE_EXCERPTS])


def _spread(count: int, most: int) -> Iterator[int]:
    """Yield the middle, then the quarters and so on, so that any first few cover the whole."""
    parts = 2
    while parts <= 2 * most:
        yield from (count * at // parts for at in range(1, parts, 2))
        parts *= 2


def _shortened(outline: str, tokens: int) -> str:
    """Leave out headings evenly, so that the end of the file is still told."""
    lines = outline.splitlines()
    step = len(outline) // (max(tokens, 1) * 3) + 1
    return first_tokens("\n".join(lines[::step]), max(tokens, 0))
