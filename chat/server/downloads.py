"""Streaming no faster than the client reads. Daphne would hold all the rest in memory."""

import asyncio
from contextlib import suppress
from typing import Any

from autobahn.exception import Disconnected
from daphne.server import Server


class _Download:
    """A push producer, which Twisted pauses while its buffer is full."""

    def __init__(self) -> None:
        self.has_room = asyncio.Event()
        self.has_room.set()
        self.pauseProducing = self.has_room.clear
        self.resumeProducing = self.stopProducing = self.has_room.set


class PacedServer(Server):  # type: ignore[misc]
    async def handle_reply(self, protocol: Any, message: Any) -> None:
        if not message.get("more_body") or protocol.channel is None:
            # A socket is closed a moment before Daphne hears of it, and would log that as a fault.
            with suppress(Disconnected):
                await super().handle_reply(protocol, message)
            return
        download = _Download()
        protocol.registerProducer(download, streaming=True)
        try:
            await super().handle_reply(protocol, message)
            await download.has_room.wait()
        finally:
            if protocol.channel is not None:
                protocol.unregisterProducer()
