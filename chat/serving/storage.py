"""Checking that Redis is there before the site opens."""

from django.conf import settings
from django.core.cache import cache
from django.core.management import CommandError


def check_redis() -> None:
    if not settings.REDIS_URL:
        return
    from redis import RedisError

    try:
        cache.get("reachable")
    except RedisError as error:
        raise CommandError(f"Redis is not usable. Check REDIS_URL: {error}") from None
