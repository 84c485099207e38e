"""When many people send at once, their requests to the model go first.

The model then writes while the process catches up on tokens and pages, which lose nothing by
waiting. Sharing the processor evenly would leave the model idle for those last in line.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_STARTS_AT_ONCE = 8
#: More threads than this only take the interpreter's lock from one another.
_CATCH_UPS_AT_ONCE = 4
#: However long the line, other work waits no longer than this, and only once until it has cleared.
_LONGEST_SECONDS = 10


class Rush:
    def __init__(self) -> None:
        self._in_line = 0
        self._places = asyncio.Semaphore(_STARTS_AT_ONCE)
        self._catch_ups = asyncio.Semaphore(_CATCH_UPS_AT_ONCE)
        self._limit: asyncio.TimerHandle | None = None
        self._over = asyncio.Event()
        self._over.set()

    @asynccontextmanager
    async def starting(self) -> AsyncIterator[None]:
        """Wait for a place to store a message or start a reply. A rush begins with a wait."""
        if self._places.locked() and self._limit is None:
            self._over.clear()
            self._limit = asyncio.get_running_loop().call_later(_LONGEST_SECONDS, self._over.set)
        self._in_line += 1
        try:
            async with self._places:
                yield
        finally:
            self._in_line -= 1
            if self._limit and not self._in_line:
                self._limit.cancel()
                self._limit = None
                self._over.set()

    @asynccontextmanager
    async def catching_up(self) -> AsyncIterator[None]:
        """Wait for a place to answer a tab in, behind any rush."""
        async with self._catch_ups:
            await self.give_way()
            yield

    async def give_way(self) -> None:
        """Return at once, or when the present rush is over."""
        await self._over.wait()
