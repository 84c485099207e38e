from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer
from channels.routing import URLRouter
from channels.sessions import CookieMiddleware
from django.urls import path, re_path

from chat.sockets.consumer import ConversationConsumer


class _NoSuchSocket(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()


_conversation: Any = ConversationConsumer.as_asgi()
_no_such_socket: Any = _NoSuchSocket.as_asgi()
_routes: list[Any] = [
    path("c/<uuid:conversation_id>/socket/", _conversation),
    re_path("", _no_such_socket),
]

sockets = CookieMiddleware(URLRouter(_routes))
