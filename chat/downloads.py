"""Sending a download as it is made."""

from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

_CHUNK_BYTES = 256 * 1024


def download(parts: Iterator[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    response = StreamingHttpResponse(_chunks(parts), content_type=content_type)
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    return response


async def _chunks(parts: Iterator[bytes]) -> AsyncIterator[bytes]:
    # Under ASGI, Django would read an ordinary iterator to its end before sending any of it.
    while chunk := await sync_to_async(_next_chunk)(parts):
        yield chunk


def _next_chunk(parts: Iterator[bytes]) -> bytes:
    chunk = bytearray()
    for part in parts:
        chunk += part
        if len(chunk) >= _CHUNK_BYTES:
            break
    return bytes(chunk)
