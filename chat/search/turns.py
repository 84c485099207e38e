"""Searching what was said: first what is too new for the index, then the index."""

from django.contrib.auth.models import User

from chat.models import Conversation
from chat.search.results import Result, ResultPage
from chat.search.snippets import Piece, snippet
from chat.search.unindexed import Match, search_unindexed
from memory.models import Scope
from memory.recall.search import find_turns

PAGE_TURNS = 20


def search_turns(owner: User, query: str, skip: int = 0) -> ResultPage:
    """Return the turns of the owner's chats that hold every word of `query`, newest first."""
    # In this order, a turn that is indexed in between is found twice, and never missed.
    fresh, unsearched = search_unindexed(owner, query)
    matches = fresh[skip:] + _search_index(owner, query, max(0, skip - len(fresh)))
    shown = matches[:PAGE_TURNS]
    found = Conversation.objects.lasting().filter(
        owner=owner, history__in={one.history_id for one in shown}
    )
    chats = {chat.history_id: chat for chat in found}
    results = {
        (one.history_id, one.at if one.turn_number is None else one.turn_number): Result(
            chat,
            [Piece(chat.title or "Untitled chat")],
            one.at,
            one.snippet,
            one.role,
            one.turn_number,
            place=(one.ordinal, one.start),
        )
        for one in shown
        if (chat := chats.get(one.history_id))
    }
    next_skip = skip + PAGE_TURNS if len(matches) > PAGE_TURNS else None
    return ResultPage(list(results.values()), next_skip, unsearched)


def _search_index(owner: User, query: str, skip: int) -> list[Match]:
    scope = Scope.objects.filter(user=owner).first()
    found = find_turns(scope, query, limit=PAGE_TURNS + 1, skip=skip) if scope else []
    return [
        Match(
            one.history_id,
            one.turn_number,
            one.occurred_at,
            one.role,
            snippet(one.text, one.matches),
            one.ordinal,
            one.start + one.matches[0][0],
        )
        for one in found
    ]
