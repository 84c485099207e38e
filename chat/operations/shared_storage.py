"""What a web process needs of the storage that it shares with others."""

from typing import TYPE_CHECKING, cast

from django.conf import settings
from django.core.cache import cache
from django.db import connection

from chat.operations.models import SharedKey

if TYPE_CHECKING:
    from chat.backends.cache import SharedCache


def redis_problem() -> str:
    """Return why Redis is not usable, or nothing if it is, or isn't used."""
    return cast("SharedCache", cache).problem() if settings.REDIS_URL else ""


def agree_on_secret_key() -> None:
    """Sign with one key on every machine, or each would end the sessions that the others began."""
    settings.SECRET_KEY = shared_secret()


def secret_is_in_database() -> bool:
    return connection.vendor == "postgresql" and not settings.LONGTHREAD_SECRET_KEY


def shared_secret() -> str:
    if secret_is_in_database():
        return SharedKey.objects.get_or_create(pk=1, defaults={"key": settings.SECRET_KEY})[0].key
    return str(settings.SECRET_KEY)
