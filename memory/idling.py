"""Large things that a process loads when it needs them, and lets go when it is idle."""

import ctypes
import platform
import time
from collections.abc import Callable
from threading import Lock
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from django.conf import settings

_T = TypeVar("_T")

#: This allocator keeps freed memory until it is asked to give it back.
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8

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

    def release_if_unused(self, seconds: float) -> bool:
        """Return whether anything was let go. A thread that is using it keeps its reference."""
        with self._lock:
            if self._value is None or time.monotonic() - self._used_at < seconds:
                return False
            self._value = None
            return True


def release_idle() -> None:
    """Let go of whatever has not been used for LONGTHREAD_IDLE_SECONDS."""
    with _all_lock:
        everything = list(_all)
    released = [each.release_if_unused(settings.LONGTHREAD_IDLE_SECONDS) for each in everything]
    if any(released) and _glibc:
        _glibc.malloc_trim(0)


def share_one_heap() -> None:
    """Call before any thread starts. With a heap for each, 20 MiB more outlast `release_idle`."""
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)
