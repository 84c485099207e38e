"""Starting and stopping this process's replies."""

import re
from contextlib import AbstractAsyncContextManager, nullcontext
from uuid import UUID

from chat.replies.runner import Runner

_SENDS = re.compile(r"POST /c/(start|[^/]+/send)/")
#: What every tab fetches when its chat has begun or changed.
_CATCHES_UP = re.compile(r"GET /c/([^/]{36}|[^/]+/turns|[^/]+/row)/")

_runner: Runner | None = None


async def start() -> None:
    """Begin answering waiting messages on the running loop, unless that is under way."""
    global _runner
    if _runner is None or _runner.closed:
        _runner = Runner()


async def start_once() -> None:
    """Like `start`, but a request that arrives during shutdown does not undo `stop`."""
    if _runner is None:
        await start()


async def stop() -> None:
    """End the replies in progress and hand their messages back, to be answered afresh."""
    if _runner is not None:
        await _runner.close()


def place_for(request_line: str) -> AbstractAsyncContextManager[None]:
    """Return what to hold while answering a request such as "GET /", to keep order in a rush."""
    if _runner and _SENDS.fullmatch(request_line):
        return _runner.rush.starting()
    if _runner and _CATCHES_UP.fullmatch(request_line):
        return _runner.rush.catching_up()
    return nullcontext()


async def let_starts_pass() -> None:
    """In a rush, wait with news that would only bring tabs' fetches into line."""
    if _runner:
        await _runner.rush.let_starts_pass()


def wake(conversation_id: UUID) -> None:
    """Have the conversation's waiting message answered now, not at the next round. Thread-safe."""
    if _runner is not None:
        _runner.wake(conversation_id)
