"""The views behind the model picker."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST, require_safe

from chat import events
from chat.access import own_conversation, signed_in
from chat.conversations.answers import done, refuse
from chat.conversations.forms import ModelForm, first_error
from chat.models import Conversation
from memory.provider import ProviderError, list_models


@require_safe
@signed_in
def show_models(request: HttpRequest) -> HttpResponse:
    try:
        return JsonResponse({"models": list_models(), "problem": ""})
    except ProviderError as error:
        return JsonResponse({"models": [], "problem": str(error)})


@require_POST
@own_conversation
def choose_model(request: HttpRequest, conversation: Conversation) -> HttpResponse:
    form = ModelForm(request.POST)
    if not form.is_valid():
        return refuse(request, conversation, first_error(form))
    model = form.cleaned_data["model"]
    Conversation.objects.filter(id=conversation.id).update(model=model)
    events.tell_tabs_on_commit(conversation.id, "model", model=model)
    return done(request, conversation)
