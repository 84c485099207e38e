"""Compression for pages, fragments and static files."""

from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django.utils.decorators import async_only_middleware

_Handler = Callable[[HttpRequest], Awaitable[HttpResponseBase]]

_KNOWN_TAG = "HTTP_IF_NONE_MATCH"
_TEXT_FILES = (".css", ".js", ".svg")


@async_only_middleware
def compress(get_response: _Handler) -> _Handler:
    """Give Django's middleware whole responses only.

    It makes a gzip member of each chunk of an asynchronous stream, and some clients read only the
    first. ServeStatic streams, and compresses only in `collectstatic`, which we do without.
    """
    gzip = GZipMiddleware(get_response)

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path.startswith(settings.STATIC_URL) and _KNOWN_TAG in request.META:
            # Compression marks a tag as weak, and ServeStatic compares tags letter for letter.
            request.META[_KNOWN_TAG] = request.META[_KNOWN_TAG].removeprefix("W/")
        response: Any = await get_response(request)
        if response.streaming and _is_static_text(request, response):
            whole = HttpResponse(b"".join([part async for part in response]))
            whole.headers = response.headers
            response = whole
        return response if response.streaming else gzip.process_response(request, response)

    return middleware


def _is_static_text(request: HttpRequest, response: HttpResponseBase) -> bool:
    is_text = request.path.startswith(settings.STATIC_URL) and request.path.endswith(_TEXT_FILES)
    return is_text and request.method == "GET" and response.status_code == HTTPStatus.OK
