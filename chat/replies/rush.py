"""When many people send at once: requests to the model go first, then pages, and then tokens.

The model writes meanwhile, and tokens lose nothing by waiting. Sharing the processor evenly would
leave the model idle for those last in line, and a tab can show no token before it has its page.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

#: A rush begins when a start finds this many in line.
_CROWD = 8
#: More threads than these only take the interpreter's lock from one another.
_STARTS_AT_ONCE = 3
_CATCH_UPS_AT_ONCE = 3
#: However long the lines, other work waits no longer than this, and only once until they clear.
_LONGEST_SECONDS = 10


class _Line:
    def __init__(self, at_once: int) -> None:
        self.length = 0
        self.places = asyncio.Semaphore(at_once)
        #: Unset while this line holds up what comes after it.
        self.passed = asyncio.Event()
        self.passed.set()


class Rush:
    def __init__(self) -> None:
        self._starts = _Line(_STARTS_AT_ONCE)
        self._catch_ups = _Line(_CATCH_UPS_AT_ONCE)
        self._limit: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def starting(self) -> AsyncIterator[None]:
        """Wait for a place to store a message or start a reply."""
        if self._starts.length >= _CROWD and self._limit is None:
            self._starts.passed.clear()
            self._catch_ups.passed.clear()
            self._limit = asyncio.get_running_loop().call_later(_LONGEST_SECONDS, self._let_all_go)
        async with self._standing_in(self._starts):
            yield

    @asynccontextmanager
    async def catching_up(self) -> AsyncIterator[None]:
        """Wait for a place to answer a tab in, behind a rush's starts."""
        async with self._standing_in(self._catch_ups):
            await self.let_starts_pass()
            yield

    async def let_starts_pass(self) -> None:
        """Return at once, or when the present rush's requests have all gone to the model."""
        await self._starts.passed.wait()

    async def give_way(self) -> None:
        """Return at once, or when the present rush is over."""
        await self._catch_ups.passed.wait()

    @asynccontextmanager
    async def _standing_in(self, line: _Line) -> AsyncIterator[None]:
        line.length += 1
        try:
            async with line.places:
                yield
        finally:
            line.length -= 1
            if self._limit and not self._starts.length:
                self._starts.passed.set()
                if not self._catch_ups.length:
                    self._limit.cancel()
                    self._limit = None
                    self._let_all_go()

    def _let_all_go(self) -> None:
        self._starts.passed.set()
        self._catch_ups.passed.set()
