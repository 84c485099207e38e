"""The outermost middleware: it answers monitors, and times every other request."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus

from asgiref.sync import sync_to_async
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import add_never_cache_headers
from django.utils.crypto import constant_time_compare
from django.utils.decorators import async_only_middleware
from prometheus_client.exposition import choose_encoder

from chat.operations import metrics
from chat.operations.health import report_health

_Handler = Callable[[HttpRequest], Awaitable[HttpResponseBase]]


@async_only_middleware
def monitor(get_response: _Handler) -> _Handler:
    """Monitors call a process by its address, over plain HTTP, so they skip the host's checks."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        if view := _view_for_monitors(request):
            answer = await sync_to_async(view)()
            add_never_cache_headers(answer)
            return answer
        began = time.perf_counter()
        response = await get_response(request)
        metrics.observe_request(_route(request), response.status_code, time.perf_counter() - began)
        return response

    return middleware


def _view_for_monitors(request: HttpRequest) -> Callable[[], HttpResponse] | None:
    match request.path.removesuffix("/"):
        case "/health":
            return partial(report_health, site_only=False)
        case "/health/site":
            return partial(report_health, site_only=True)
        case "/metrics" if settings.LONGTHREAD_METRICS_TOKEN:
            return partial(_report_metrics, request)
    return None


def _report_metrics(request: HttpRequest) -> HttpResponse:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(
        token.strip(), settings.LONGTHREAD_METRICS_TOKEN
    ):
        return HttpResponse(
            "Send LONGTHREAD_METRICS_TOKEN as `Authorization: Bearer <token>`.\n",
            content_type="text/plain",
            status=HTTPStatus.UNAUTHORIZED,
            headers={"WWW-Authenticate": "Bearer"},
        )
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return HttpResponse(encode(metrics.registry), content_type=content_type)


def _route(request: HttpRequest) -> str:
    # Never the path, which can hold a token and would let a visitor make series without end.
    if request.resolver_match:
        return f"/{request.resolver_match.route}"
    return settings.STATIC_URL if request.path.startswith(settings.STATIC_URL) else "other"
