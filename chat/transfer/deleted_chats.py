"""Keeping an imported chat that was deleted here from coming in again unasked."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from chat.models import Conversation
from chat.transfer import fingerprints, imported_chats, retractions, traces
from chat.transfer.limits import BadChat
from chat.transfer.tally import DELETED_HERE
from memory.models import History, Turn


def remember(history: History, turns: QuerySet[Turn] | None, **_: Any) -> None:
    if turns is not None:
        return
    if chat := Conversation.objects.filter(history=history, arrivals__isnull=False).first():
        origins = set(chat.arrivals.values_list("origin", flat=True)) - {retractions.ORIGIN}
        if (nameless := imported_chats.origin_of(chat.owner, "")) in origins:
            origins.remove(nameless)
            origins.update(fingerprints.seal_of_chat(chat, nameless))
        traces.leave(chat.owner, origins)


class DeletedChats:
    """Serves one import. `restore` says that the person has asked for them."""

    def __init__(self, owner: User, *, restore: bool) -> None:
        self._owner, self._restore = owner, restore

    @cached_property
    def _origins(self) -> set[str]:
        return traces.everything(self._owner)

    def first_of(self, origins: Iterable[str]) -> str | None:
        return next(filter(self._origins.__contains__, origins), None) if self._origins else None

    def admit(self, origin: str) -> None:
        """Call before making a chat. Raises BadChat if it is to stay deleted."""
        if origin not in self._origins:
            return
        if not self._restore:
            raise BadChat(DELETED_HERE)
        traces.forget(self._owner, [origin])
        self._origins.remove(origin)
