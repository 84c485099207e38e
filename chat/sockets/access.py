"""Who may listen to a conversation."""

from hashlib import sha256
from importlib import import_module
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


def find_listener(session_key: str | None, conversation_id: UUID) -> int | None:
    """Return the owner's id if the session, read afresh from its store, is theirs."""
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    user_id: int | None = get_user(request).pk
    owned = Conversation.objects.filter(id=conversation_id, owner=user_id)
    return user_id if user_id is not None and owned.exists() else None


def session_digest(session_key: str | None) -> str:
    """Name a session on the channel layer without giving away its key."""
    return sha256((session_key or "").encode()).hexdigest()
