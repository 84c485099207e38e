"""Streaming no faster than the client reads. Daphne would hold all the rest in memory."""

import asyncio
from contextlib import suppress
from typing import Any

from autobahn.exception import Disconnected
from daphne.server import Server

_POLL_SECONDS = 0.005


class PacedServer(Server):  # type: ignore[misc]
    async def handle_reply(self, protocol: Any, message: Any) -> None:
        # A socket is closed a moment before Daphne hears of it, and would log that as a fault.
        with suppress(Disconnected):
            await super().handle_reply(protocol, message)
        while message.get("more_body") and getattr(protocol.channel, "_waitingForTransport", False):
            await asyncio.sleep(_POLL_SECONDS)
