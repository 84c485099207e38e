"""Large things that a process loads when it needs them, and lets go when it is idle."""

import time
from collections.abc import Callable
from threading import Lock
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from django.conf import settings

_T = TypeVar("_T")

_all: WeakSet["OnDemand[Any]"] = WeakSet()
_all_lock = Lock()


class OnDemand(Generic[_T]):
    """Holds what `load` returns. While that is None, each `get` tries again."""

    def __init__(self, load: Callable[[], _T]) -> None:
        self._load = load
        self._lock = Lock()
        self._value: _T | None = None
        self._used_at = 0.0
        with _all_lock:
            _all.add(self)

    def get(self) -> _T:
        with self._lock:
            if self._value is None:
                self._value = self._load()
            self._used_at = time.monotonic()
            return self._value

    def release_if_unused(self, seconds: float) -> None:
        """A thread that is using the value keeps its reference."""
        with self._lock:
            if time.monotonic() - self._used_at >= seconds:
                self._value = None


def release_idle() -> None:
    """Let go of whatever has not been used for LONGTHREAD_IDLE_SECONDS."""
    with _all_lock:
        everything = list(_all)
    for each in everything:
        each.release_if_unused(settings.LONGTHREAD_IDLE_SECONDS)
