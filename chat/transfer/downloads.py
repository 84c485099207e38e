"""Exports as downloads."""

from collections.abc import Iterator

from django.http import Http404, HttpRequest, StreamingHttpResponse
from django.utils import timezone
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from chat.access import current_user, own_conversation, signed_in
from chat.downloads import download
from chat.models import Conversation
from chat.transfer import exports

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
    if conversation.history.expires_at:
        raise Http404("A temporary chat can't be exported.")
    return slugify(conversation.title, allow_unicode=True)[:60] or "chat"


def _download(texts: Iterator[str], name: str, content_type: str) -> StreamingHttpResponse:
    return download(map(str.encode, texts), name, content_type)
