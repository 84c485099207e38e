"""Streaming no faster than the client reads. Daphne would hold all the rest in memory."""

import asyncio
from typing import Any

from daphne.server import Server

_POLL_SECONDS = 0.005


class PacedServer(Server):  # type: ignore[misc]
    async def handle_reply(self, protocol: Any, message: Any) -> None:
        await super().handle_reply(protocol, message)
        while message.get("more_body") and getattr(protocol.channel, "_waitingForTransport", False):
            await asyncio.sleep(_POLL_SECONDS)
