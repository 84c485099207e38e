"""The views that change something. Each answers a plain form with a redirect."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from chat.conversations.access import current_user, own_conversation, signed_in
from chat.conversations.forms import MessageForm
from chat.conversations.pages import render_chat_page
from chat.conversations.starting import start_conversation
from chat.models import Conversation
from chat.replies import exchanges, lifecycle
from memory.ratelimit import count_request


@require_POST
@signed_in
def start_chat(request: HttpRequest) -> HttpResponse:
    return _send(request, None)


@require_POST
@own_conversation
def send_message(request: HttpRequest, conversation: Conversation) -> HttpResponse:
    return _send(request, conversation)


@require_POST
@own_conversation
def stop_reply(request: HttpRequest, conversation: Conversation, key: str) -> HttpResponse:
    exchanges.stop(conversation, key)
    return _done(request, conversation)


@require_POST
@own_conversation
def retry_reply(request: HttpRequest, conversation: Conversation, key: str) -> HttpResponse:
    if refusal := _refuse_if_too_fast(request, conversation):
        return refusal
    exchanges.retry(conversation, key)
    lifecycle.wake(conversation.id)
    return _done(request, conversation)


def _send(request: HttpRequest, conversation: Conversation | None) -> HttpResponse:
    if refusal := _refuse_if_too_fast(request, conversation):
        return refusal
    form = MessageForm(request.POST)
    if not form.is_valid():
        reason = str(next(iter(form.errors.values()))[0])
        return _refuse(request, conversation, reason, HTTPStatus.BAD_REQUEST)
    key, message = form.cleaned_data["key"], form.cleaned_data["message"]
    try:
        if conversation is None:
            conversation = start_conversation(current_user(request), key, message)
        else:
            exchanges.send(conversation, key, message)
    except exchanges.TooManyWaiting as error:
        return _refuse(request, conversation, str(error), HTTPStatus.TOO_MANY_REQUESTS)
    lifecycle.wake(conversation.id)
    return _done(request, conversation)


def _refuse_if_too_fast(
    request: HttpRequest, conversation: Conversation | None
) -> HttpResponse | None:
    seconds = count_request(current_user(request).pk)
    if not seconds:
        return None
    reason = f"You are sending too quickly. Try again in {seconds} s."
    response = _refuse(request, conversation, reason, HTTPStatus.TOO_MANY_REQUESTS)
    response["Retry-After"] = seconds
    return response


def _from_script(request: HttpRequest) -> bool:
    return request.get_preferred_type(["text/html", "application/json"]) == "application/json"


def _done(request: HttpRequest, conversation: Conversation) -> HttpResponse:
    if _from_script(request):
        return JsonResponse({"url": conversation.get_absolute_url()})
    return redirect(conversation)


def _refuse(
    request: HttpRequest, conversation: Conversation | None, reason: str, status: int
) -> HttpResponse:
    if _from_script(request):
        return JsonResponse({"error": reason}, status=status)
    draft = request.POST.get("message", "")
    return render_chat_page(request, conversation, status=status, refusal=reason, draft=draft)
