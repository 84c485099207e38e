"""Who may listen to a conversation."""

from collections.abc import Collection
from hashlib import sha256
from importlib import import_module
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest
from django.http.request import split_domain_port, validate_host

from chat.models import Conversation


def is_own_origin(origin: str, host: str, *, secure: bool) -> bool:
    """Whether the page at `origin` is this site's, port included.

    A proxy that ends TLS may not say so, so an https page may open a socket that looks plain.
    """
    if not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        return False
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    try:
        page = urlsplit(origin)
    except ValueError:
        return False
    schemes = ("https",) if secure else ("http", "https")
    return page.scheme in schemes and page.netloc.lower() == host.lower()


class Pass(NamedTuple):
    """What a socket shows for its right to listen."""

    session_key: str | None
    conversation_id: UUID


def find_listeners(passes: Collection[Pass]) -> dict[Pass, int]:
    """Return the owner's id for each pass whose session, read afresh from its store, is theirs."""
    users = {key: _signed_in(key) for key in {one.session_key for one in passes}}
    chats = Conversation.objects.only("owner").in_bulk({one.conversation_id for one in passes})
    return {
        one: chat.owner_id
        for one in passes
        if (chat := chats.get(one.conversation_id)) and chat.owner_id == users[one.session_key]
    }


def _signed_in(session_key: str | None) -> int | None:
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    user_id: int | None = get_user(request).pk
    return user_id


def session_digest(session_key: str | None) -> str:
    """Name a session on the channel layer without giving away its key."""
    return sha256((session_key or "").encode()).hexdigest()
