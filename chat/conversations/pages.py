"""The views that read: the chat page and its parts."""

from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from chat.conversations import paging
from chat.conversations.access import own_conversation, signed_in
from chat.conversations.forms import new_key
from chat.embedded.status import read_status
from chat.models import Conversation
from memory.provider import budget_tokens

_LARGEST_NUMBER = 2**31 - 1


class _Place(forms.Form):
    turn = forms.IntegerField(required=False, min_value=0, max_value=_LARGEST_NUMBER)
    before = forms.IntegerField(required=False, min_value=0, max_value=_LARGEST_NUMBER)
    after = forms.IntegerField(required=False, min_value=0, max_value=_LARGEST_NUMBER)


def render_chat_page(
    request: HttpRequest, conversation: Conversation | None, *, status: int = 200, **extra: Any
) -> HttpResponse:
    """Draw the whole page: at the chat's end, unless `extra` gives another `page` of turns."""
    context = {
        "conversation": conversation,
        "model_status": read_status(),
        "key": new_key(),
        "budget_tokens": budget_tokens(),
        "largest_bytes": settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        **extra,
    }
    if conversation and "page" not in extra:
        context["page"] = paging.latest_turns(conversation)
    return render(request, "chat/page.html", context, status=status)


@require_safe
@signed_in
def new_chat(request: HttpRequest) -> HttpResponse:
    return render_chat_page(request, None)


@require_safe
@own_conversation
def show_chat(request: HttpRequest, conversation: Conversation) -> HttpResponse:
    place = _Place(request.GET)
    if not place.is_valid() or (number := place.cleaned_data["turn"]) is None:
        return render_chat_page(request, conversation)
    page = paging.turns_around(conversation, number)
    return render_chat_page(request, conversation, page=page, sought=number)


@require_safe
@own_conversation
def list_turns(request: HttpRequest, conversation: Conversation) -> HttpResponse:
    place = _Place(request.GET)
    if not place.is_valid():
        raise BadRequest("`before` and `after` must be turn numbers.")
    if (before := place.cleaned_data["before"]) is not None:
        page = paging.turns_before(conversation, before)
    elif (after := place.cleaned_data["after"]) is not None:
        page = paging.turns_after(conversation, after)
    else:
        page = paging.latest_turns(conversation)
    context = {"conversation": conversation, "page": page, "model_status": read_status()}
    return render(request, "chat/_thread.html", context)


@require_safe
@signed_in
def show_model_status(request: HttpRequest) -> HttpResponse:
    return render(request, "chat/_model_status.html", {"model_status": read_status()})
