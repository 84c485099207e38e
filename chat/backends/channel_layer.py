"""The channel layer of an installation without Redis.

Channels' own looks through every open tab twice for each message. Beside 1,000 idle tabs, that made
the crowd benchmark's first tokens take 20 seconds.
"""

import asyncio
from collections import defaultdict
from contextlib import suppress
from typing import Any
from uuid import uuid4

from channels.layers import BaseChannelLayer

_Event = dict[str, Any]


class LocalLayer(BaseChannelLayer):
    """Groups within one process. What a listener has no room for is dropped."""

    extensions = ["groups"]

    def __init__(self, capacity: int) -> None:
        super().__init__(capacity=capacity)
        self._members: defaultdict[str, set[str]] = defaultdict(set)
        self._queues: defaultdict[str, asyncio.Queue[_Event]] = defaultdict(
            lambda: asyncio.Queue(capacity)
        )

    async def new_channel(self) -> str:
        return uuid4().hex

    async def receive(self, channel: str) -> _Event:
        queue = self._queues[channel]
        try:
            return await queue.get()
        finally:
            if queue.empty():
                self._queues.pop(channel, None)

    async def group_add(self, group: str, channel: str) -> None:
        self._members[group].add(channel)

    async def group_discard(self, group: str, channel: str) -> None:
        """A listener leaves a group only as it ends, so what it hasn't read goes too."""
        self._queues.pop(channel, None)
        self._members[group].discard(channel)
        if not self._members[group]:
            del self._members[group]

    async def group_send(self, group: str, message: _Event) -> None:
        for channel in self._members.get(group, ()):
            with suppress(asyncio.QueueFull):
                self._queues[channel].put_nowait(message)
