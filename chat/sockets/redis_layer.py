"""The channel layer of an installation with Redis."""

import asyncio
from typing import Any

from channels_redis.core import RedisChannelLayer

_BATCH_MESSAGES = 500


class RedisLayer(RedisChannelLayer):  # type: ignore[misc]
    """channels_redis's own, with another way of taking a process's news out of Redis.

    There, the sockets take turns to fetch for all, and one that closes during its turn loses what
    it had fetched for another. It also takes four round trips a message, which a crowd outruns.
    """

    _fetching: asyncio.Task[None] | None = None

    async def receive_single(self, channel: str) -> Any:
        if not channel.endswith("!"):
            return await super().receive_single(channel)
        # A fetch that a closing socket left passes to the next, which may have news in it.
        if self._fetching is None or self._fetching.get_loop() is not asyncio.get_running_loop():
            self._fetching = asyncio.create_task(self._fetch(channel))
            # If every listener has left by the time it fails, there is nothing to report.
            self._fetching.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.wait([self._fetching])
        fetched, self._fetching = self._fetching, None
        fetched.result()
        # All has been delivered, which leaves the caller a message for nobody.
        return [], None

    async def _fetch(self, channel: str) -> None:
        key = self.prefix + channel
        pipeline = self.connection(self.consistent_hash(channel)).pipeline(transaction=False)
        pipeline.bzpopmin(key, timeout=self.brpop_timeout).zpopmin(key, _BATCH_MESSAGES)
        first, others = await pipeline.execute()
        for content, _ in [first[1:], *others] if first else others:
            message = self.deserialize(content)
            names = message.pop("__asgi_channel__")
            for name in names if isinstance(names, list) else [names]:
                self.receive_buffer[name].put_nowait(message)
