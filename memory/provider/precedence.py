"""On a server that does one thing at a time, a reply goes before background work."""

import time
from collections import defaultdict
from collections.abc import Callable, Coroutine
from threading import Lock
from typing import Any, TypeVar

from memory.provider import transport
from memory.provider.provider import Provider
from memory.signals import finding_replies

_Result = TypeVar("_Result")

_LOOK_SECONDS = 0.25
#: So that this process's calls wait here, where their time isn't running.
_turns: defaultdict[str, Lock] = defaultdict(Lock)


def run_in_background(
    provider: Provider, ask: Callable[[], Coroutine[Any, Any, _Result]], seconds: float
) -> _Result:
    """Wait up to `seconds` for `ask()`. A reply makes it hang up, and start again afterwards."""
    if not provider.one_at_a_time:
        return transport.run_blocking(ask(), seconds)
    with _turns[provider.server]:
        while True:
            while _has_replies(provider):
                time.sleep(_LOOK_SECONDS)
            with transport.running(ask()) as future:
                deadline = time.monotonic() + seconds
                while not _has_replies(provider):
                    try:
                        return future.result(_LOOK_SECONDS)
                    except TimeoutError:
                        if future.done() or time.monotonic() > deadline:
                            return future.result(0)


def _has_replies(provider: Provider) -> bool:
    return any(found for _, found in finding_replies.send(Provider, server=provider.server))
