"""The cache in Redis, which holds only rate counters and what was learned of models."""

import logging
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis import ConnectionPool, RedisError

logger = logging.getLogger(__name__)

_REST_SECONDS = 5

_stand_in = LocMemCache("without-redis", {"OPTIONS": {"MAX_ENTRIES": 100_000}})
_resting_until = 0.0


class SharedPool(ConnectionPool):
    """Django makes a backend for each request, and each would open its own connection."""

    from_url = staticmethod(cache(ConnectionPool.from_url))  # type: ignore[assignment]


def _or_in_this_process(name: str) -> Callable[..., Any]:
    def method(self: RedisCache, *args: Any, **kwargs: Any) -> Any:
        global _resting_until
        if time.monotonic() >= _resting_until:
            try:
                return getattr(RedisCache, name)(self, *args, **kwargs)
            except RedisError as error:
                _resting_until = time.monotonic() + _REST_SECONDS
                logger.error("Redis failed, so limits count in this process alone: %s", error)
        return getattr(_stand_in, name)(*args, **kwargs)

    return method


class SharedCache(RedisCache):
    """Carries on in this process's memory while Redis is down, so that people can still chat."""

    add = _or_in_this_process("add")
    delete = _or_in_this_process("delete")
    delete_many = _or_in_this_process("delete_many")
    get = _or_in_this_process("get")
    get_many = _or_in_this_process("get_many")
    has_key = _or_in_this_process("has_key")
    incr = _or_in_this_process("incr")
    set = _or_in_this_process("set")
    set_many = _or_in_this_process("set_many")
    touch = _or_in_this_process("touch")

    def problem(self) -> str:
        """Return why Redis can't be written to just now, or nothing if it can."""
        try:
            super().set("reachable", 1, _REST_SECONDS)
        except RedisError as error:
            return str(error)
        return ""
