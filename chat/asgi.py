"""The ASGI application: pages over HTTP, and each chat's news over a WebSocket."""

import os
from typing import Any

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chat.settings")
django.setup(set_prefix=False)

# These import models, which need Django to be set up.
from channels.routing import ProtocolTypeRouter  # noqa: E402

from chat.replies import lifecycle  # noqa: E402
from chat.serving.handler import PageHandler  # noqa: E402
from chat.sockets.routing import sockets  # noqa: E402

_router = ProtocolTypeRouter({"http": PageHandler(), "websocket": sockets})


async def application(scope: Any, receive: Any, send: Any) -> None:
    # Daphne sends no lifespan events, so without `serve` the first request starts the replies.
    await lifecycle.start_once()
    async with lifecycle.place_for(f"{scope.get('method')} {scope.get('path')}"):
        await _router(scope, receive, send)
