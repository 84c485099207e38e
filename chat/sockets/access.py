"""Who may listen to a conversation."""

from collections.abc import Collection
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.contrib.auth import HASH_SESSION_KEY, SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.http.request import split_domain_port, validate_host
from django.utils import timezone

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
    users = _signed_in({one.session_key for one in passes if one.session_key})
    chats = Conversation.objects.only("owner").in_bulk({one.conversation_id for one in passes})
    return {
        one: chat.owner_id
        for one in passes
        if (chat := chats.get(one.conversation_id)) and chat.owner_id == users.get(one.session_key)
    }


def _signed_in(session_keys: Collection[str]) -> dict[str | None, int]:
    """Do what Django's `get_user` does, in two queries for any number of sessions."""
    sessions = Session.objects.filter(expire_date__gt=timezone.now()).in_bulk(session_keys)
    claims = {key: session.get_decoded() for key, session in sessions.items()}
    named = {int(claim[SESSION_KEY]) for claim in claims.values() if SESSION_KEY in claim}
    users = User.objects.filter(is_active=True).in_bulk(named)
    return {
        key: user.pk
        for key, claim in claims.items()
        if (user := users.get(int(claim.get(SESSION_KEY, 0))))
        and claim.get(HASH_SESSION_KEY) == user.get_session_auth_hash()
    }


def session_digest(session_key: str | None) -> str:
    """Name a session on the channel layer without giving away its key."""
    return sha256((session_key or "").encode()).hexdigest()
