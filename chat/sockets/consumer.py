"""One open tab's socket."""

import asyncio
from typing import Any
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings

from chat import events
from chat.replies.threads import in_thread
from chat.sockets.access import find_listener, is_own_origin, session_digest

ACCESS_ENDED = 4403
_CHECK_SECONDS = 20


class ConversationConsumer(AsyncWebsocketConsumer):
    """Passes a conversation's news to its owner. Messages and Stop go by POST, not through here."""

    _conversation_id: UUID
    _session_key: str | None
    _watch: asyncio.Task[None] | None = None
    _listening = False

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            if self._watch:
                self._watch.cancel()

    async def dispatch(self, message: Any) -> None:
        # Channels visits its one shared database thread before each handler; tokens can't wait.
        if message["type"] != "news":
            await super().dispatch(message)
        elif self._listening:
            await self.send(text_data=message["frame"])

    async def connect(self) -> None:
        scope: Any = self.scope
        self._conversation_id = scope["url_route"]["kwargs"]["conversation_id"]
        self._session_key = scope["cookies"].get(settings.SESSION_COOKIE_NAME)
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        own = is_own_origin(
            headers.get(b"origin", ""),
            headers.get(b"host", ""),
            secure=scope.get("scheme") == "wss",
        )
        user_id = await self._find_listener() if own else None
        if user_id is None:
            await self.close()
            return
        self.groups = [events.conversation_group(self._conversation_id), events.user_group(user_id)]
        await self._join_groups()
        await self.accept()
        self._listening = True
        self._watch = asyncio.create_task(self._keep_watch())
        await self._ask_for_replay()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if text_data == "replay" and self._listening:
            await self._ask_for_replay()

    async def signed_out(self, event: dict[str, str]) -> None:
        if event["session"] == session_digest(self._session_key):
            await self._end()

    async def check_access(self, event: object = None) -> None:
        if await self._find_listener() is None:
            await self._end()

    async def _keep_watch(self) -> None:
        """Catch what sends no news: an expired session, a bulk update, a restart of Redis."""
        try:
            while self._listening:
                await asyncio.sleep(_CHECK_SECONDS)
                await self.check_access()
                await self._join_groups()
                if self._listening:
                    await self.send(text_data='{"kind": "alive"}')
        except Exception:
            # The page reconnects, and is checked again then.
            await self.close()

    async def _find_listener(self) -> int | None:
        return await in_thread(find_listener, self._session_key, self._conversation_id)

    async def _join_groups(self) -> None:
        for group in self.groups or ():
            await self.channel_layer.group_add(group, self.channel_name)

    async def _ask_for_replay(self) -> None:
        event = {"type": "replay", "conversation": str(self._conversation_id)}
        await events.publish(events.RUNNERS_GROUP, event)

    async def _end(self) -> None:
        if self._listening:
            self._listening = False
            await self.close(ACCESS_ENDED)
