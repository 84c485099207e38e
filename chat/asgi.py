"""The ASGI application: pages over HTTP, and each chat's news over a WebSocket."""

import os
from typing import Any

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chat.settings")
_pages = get_asgi_application()

# These import models, which need Django to be set up.
from channels.routing import ProtocolTypeRouter  # noqa: E402

from chat.replies import lifecycle  # noqa: E402
from chat.sockets.routing import sockets  # noqa: E402

_router = ProtocolTypeRouter({"http": _pages, "websocket": sockets})


async def application(scope: Any, receive: Any, send: Any) -> None:
    # Daphne sends no lifespan events, so without `serve` the first request starts the replies.
    await lifecycle.start_once()
    await _router(scope, receive, send)
