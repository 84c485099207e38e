"""Starting and stopping this process's replies."""

from uuid import UUID

from chat.replies.runner import Runner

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


def wake(conversation_id: UUID) -> None:
    """Have the conversation's waiting message answered now, not at the next round. Thread-safe."""
    if _runner is not None:
        _runner.wake(conversation_id)
