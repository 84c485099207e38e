"""Compression for pages and fragments."""

from django.http import HttpRequest, HttpResponseBase
from django.middleware.gzip import GZipMiddleware


class CompressWholeResponses(GZipMiddleware):
    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        # Django makes a gzip member of each chunk of an asynchronous stream, and some clients
        # read only the first.
        return response if response.streaming else super().process_response(request, response)
