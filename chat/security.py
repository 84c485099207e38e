"""Response headers that hold even if something unsafe were to slip into a page."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import add_never_cache_headers

_View = Callable[[HttpRequest], HttpResponseBase]

_POLICY = "; ".join(
    [
        "default-src 'self'",
        "img-src 'self' data:",
        # Older Safari doesn't count a page's own WebSocket as 'self'.
        "connect-src 'self' {socket_origin}",
        "object-src 'none'",
        "frame-src 'none'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
)


def content_security_policy(get_response: _View) -> _View:
    """Confine every page to this site's own files, and keep HTML out of caches.

    It goes below CommonMiddleware, which refuses a host that isn't allowed.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        socket_origin = f"{'wss' if request.is_secure() else 'ws'}://{request.get_host()}"
        if "[" in socket_origin:
            socket_origin = ""  # A policy has no way to spell an IPv6 address.
        response = get_response(request)
        response.setdefault("Content-Security-Policy", _POLICY.format(socket_origin=socket_origin))
        # Otherwise a browser resolves the host of every link that a model writes.
        response["X-DNS-Prefetch-Control"] = "off"
        if response.get("Content-Type", "").startswith("text/html"):
            add_never_cache_headers(response)
        return response

    return middleware
