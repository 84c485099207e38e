"""Compression for pages, fragments and static files."""

import gzip
from functools import lru_cache
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware, re_accepts_gzip
from django.utils.cache import patch_vary_headers
from servestatic.middleware import ServeStaticMiddleware

_TEXT_FILES = (".css", ".js", ".svg")

_compress = lru_cache(maxsize=256)(gzip.compress)


class CompressWholeResponses(GZipMiddleware):
    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        # Django makes a gzip member of each chunk of an asynchronous stream, and some clients
        # read only the first.
        return response if response.streaming else super().process_response(request, response)


class CompressedStaticFiles(ServeStaticMiddleware):  # type: ignore[misc]
    """ServeStatic compresses only in `collectstatic`, a step that Longthread does without."""

    @staticmethod
    async def aserve(static_file: Any, request: HttpRequest) -> Any:
        response: Any = await ServeStaticMiddleware.aserve(static_file, request)
        if not request.path.endswith(_TEXT_FILES):
            return response
        patch_vary_headers(response, ["Accept-Encoding"])
        wanted = re_accepts_gzip.search(request.headers.get("Accept-Encoding", ""))
        if not (wanted and request.method == "GET" and response.status_code == HTTPStatus.OK):
            return response
        body = _compress(b"".join([chunk async for chunk in response]))
        compressed = HttpResponse(body, headers=response.headers)
        compressed["Content-Encoding"] = "gzip"
        compressed["Content-Length"] = len(body)
        return compressed
