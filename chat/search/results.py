"""What a search shows."""

from dataclasses import dataclass
from datetime import datetime

from chat.models import Conversation
from chat.search.snippets import Piece
from memory.values import Role


@dataclass(frozen=True)
class Result:
    chat: Conversation
    title: list[Piece]
    at: datetime
    snippet: list[Piece] | None = None
    role: Role | None = None
    #: Empty for a title, and for a message that isn't in the log yet.
    turn_number: int | None = None
    file_url: str = ""

    @property
    def url(self) -> str:
        turn = "" if self.turn_number is None else f"?turn={self.turn_number}"
        return self.file_url or self.chat.get_absolute_url() + turn


@dataclass(frozen=True)
class ResultPage:
    results: list[Result]
    #: How many results to skip for the next page, if there is one.
    next_skip: int | None
    #: How many turns the search could not look at, because they are still to be indexed.
    unsearched: int = 0
