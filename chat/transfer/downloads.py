"""Exports as downloads."""

from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from chat.access import current_user, own_conversation, signed_in
from chat.models import Conversation
from chat.transfer import exports

_CHUNK_BYTES = 256 * 1024
_JSON = "application/json"


@require_safe
@signed_in  # type: ignore[arg-type]
def export_account(request: HttpRequest) -> StreamingHttpResponse:
    texts = exports.account_as_json(current_user(request))
    return _download(texts, f"longthread-{timezone.localdate()}.json", _JSON)


@require_safe
@own_conversation  # type: ignore[arg-type]
def export_json(request: HttpRequest, conversation: Conversation) -> StreamingHttpResponse:
    return _download(exports.chat_as_json(conversation), f"{_stem(conversation)}.json", _JSON)


@require_safe
@own_conversation  # type: ignore[arg-type]
def export_markdown(request: HttpRequest, conversation: Conversation) -> StreamingHttpResponse:
    texts = exports.chat_as_markdown(conversation)
    return _download(texts, f"{_stem(conversation)}.md", "text/markdown; charset=utf-8")


def _stem(conversation: Conversation) -> str:
    return slugify(conversation.title, allow_unicode=True)[:60] or "chat"


def _download(texts: Iterator[str], name: str, content_type: str) -> StreamingHttpResponse:
    response = StreamingHttpResponse(_chunks(texts), content_type=content_type)
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    return response


async def _chunks(texts: Iterator[str]) -> AsyncIterator[bytes]:
    # Under ASGI, Django would read an ordinary iterator to its end before sending any of it.
    while chunk := await sync_to_async(_next_chunk)(texts):
        yield chunk


def _next_chunk(texts: Iterator[str]) -> bytes:
    chunk = bytearray()
    for text in texts:
        chunk += text.encode()
        if len(chunk) >= _CHUNK_BYTES:
            break
    return bytes(chunk)
