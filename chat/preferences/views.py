from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from chat.access import current_user, signed_in
from chat.instructions import instructions_limit_tokens
from chat.models import Preferences
from chat.preferences.forms import PreferencesForm
from memory.locking import changing_scope
from memory.log import scope_of


@require_http_methods(["GET", "HEAD", "POST"])
@signed_in
def edit_preferences(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    scope = scope_of(user)
    stored = Preferences.objects.filter(user=user).first() or Preferences()
    form = PreferencesForm(
        request.POST if request.method == "POST" else None,
        initial={
            "instructions": stored.instructions,
            "recall_across_chats": scope.recall_across_chats,
        },
    )
    if not form.is_valid():
        limit = instructions_limit_tokens()
        context = {"form": form, "limit_tokens": limit, "limit_words": limit * 3 // 4}
        return render(request, "preferences/edit.html", context)
    with changing_scope(scope.pk):
        instructions = form.cleaned_data["instructions"]
        Preferences.objects.update_or_create(user=user, defaults={"instructions": instructions})
        scope.recall_across_chats = form.cleaned_data["recall_across_chats"]
        scope.save(update_fields=["recall_across_chats"])
    messages.success(request, "Saved. It applies from your next message.")
    return redirect("preferences:edit")
