"""Django's ASGI handler, made to change threads less often."""

from typing import Any

from django.core.handlers.asgi import ASGIHandler


class PageHandler(ASGIHandler):
    """Runs a view, and the middleware around it that can be synchronous, in one visit to a thread.

    Every view here is synchronous, and Django's own handler goes to and fro for each step.
    """

    _middleware_chain: Any

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)
        # The outermost middleware is asynchronous, and needs no wrapping for this caller.
        self._middleware_chain = self._middleware_chain.awaitable
