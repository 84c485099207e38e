"""Database work for coroutines, off the one thread that Channels shares among all sockets."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from channels.db import database_sync_to_async

_P = ParamSpec("_P")
_R = TypeVar("_R")

_threads = ThreadPoolExecutor(4, thread_name_prefix="replies")


async def in_thread(function: Callable[_P, _R], *args: _P.args, **kwargs: _P.kwargs) -> _R:
    call = database_sync_to_async(function, thread_sensitive=False, executor=_threads)
    result: _R = await call(*args, **kwargs)
    return result
