from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from chat.conversations.access import current_user, own_conversation, signed_in
from chat.models import Conversation
from chat.sidebar import listing
from memory.forgetting import delete_history


class _LastChat(forms.Form):
    active_at = forms.DateTimeField()
    id = forms.UUIDField()
    current = forms.UUIDField(required=False)


@require_safe
@signed_in
def list_chats(request: HttpRequest) -> HttpResponse:
    last = _LastChat(request.GET)
    if not last.is_valid():
        raise BadRequest("`active_at` and `id` must name the last chat shown.")
    after = (last.cleaned_data["active_at"], last.cleaned_data["id"])
    context = {
        "chats": listing.recent_chats(current_user(request), after),
        "current_id": last.cleaned_data["current"],
    }
    return render(request, "sidebar/_chats.html", context)


@require_POST
@own_conversation
def delete_chat(request: HttpRequest, conversation: Conversation) -> HttpResponse:
    # The conversation's own rows cascade from its history.
    delete_history(conversation.history)
    return redirect("chat:new")
