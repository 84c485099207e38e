from http import HTTPStatus

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from chat.access import current_user, own_conversation, signed_in
from chat.conversations.forms import new_key
from chat.demo.models import Playback
from chat.demo.player import find_hold, open_demo, play_next
from chat.models import Conversation
from memory.runtime.rates import count_request


@require_POST
@signed_in
def start(request: HttpRequest) -> HttpResponse:
    owner = current_user(request)
    if seconds := count_request(owner.pk):
        messages.error(request, f"You are sending too quickly. Try again in {seconds} s.")
        return redirect("chat:new")
    return redirect(open_demo(owner, request.POST.get("key") or new_key()).conversation)


@require_safe
@own_conversation
def show_stage(request: HttpRequest, conversation: Conversation) -> HttpResponse:
    _playback_of(conversation)
    return render(request, "demo/_stage.html", {"conversation": conversation})


@require_POST
@own_conversation
def step(request: HttpRequest, conversation: Conversation) -> HttpResponse:
    """Play the turn after the one that the page names, so that a repeat changes nothing."""
    playback = _playback_of(conversation)
    if "played" not in request.POST:
        error = "Say how many turns have been played, in `played`."
        return JsonResponse({"error": error}, status=HTTPStatus.BAD_REQUEST)
    if request.POST["played"] == str(playback.played) and not find_hold(playback):
        play_next(playback)
    return JsonResponse({"played": playback.played, "finished": playback.finished})


def _playback_of(conversation: Conversation) -> Playback:
    playback = get_object_or_404(Playback, conversation=conversation)
    playback.conversation = conversation
    return playback
