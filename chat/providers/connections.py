"""The views that list, add, test, edit and remove providers."""

from dataclasses import replace

from django.contrib import messages
from django.db import DatabaseError, IntegrityError, transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from chat.access import administrator
from chat.embedded.in_use import read_status
from chat.providers import changes
from chat.providers.forms import ConnectionForm
from memory import built_in
from memory.models import Connection, Defaults
from memory.provider import Provider, ProviderError, learned
from memory.provider.choices import (
    all_providers,
    configured_provider,
    connected_provider,
    environments_provider,
)
from memory.provider.presets import OTHER, PRESETS
from memory.provider.trial import Trial, try_provider

_form_methods = require_http_methods(["GET", "HEAD", "POST"])


@require_safe
@administrator
def list_providers(request: HttpRequest) -> HttpResponse:
    given = environments_provider()
    context = {
        "given": given,
        "given_address": given and given.endpoint().address,
        "connections": Connection.objects.all(),
        "presets": PRESETS.values(),
        "model_status": read_status(),
        "has_larger": Defaults.read().larger_built_in,
        "built_in": built_in,
    }
    return render(request, "providers/index.html", context)


@_form_methods
@sensitive_post_parameters()
@administrator
def add_provider(request: HttpRequest, preset_id: str) -> HttpResponse:
    if preset_id not in PRESETS:
        raise Http404("There is no such provider.")
    preset = PRESETS[preset_id]
    connection = Connection(
        preset=preset.id,
        name="" if preset is OTHER else preset.name,
        base_url=preset.base_url,
        one_at_a_time=preset.local,
    )
    return _edit(request, connection)


@_form_methods
@sensitive_post_parameters()
@administrator
def edit_provider(request: HttpRequest, code: str) -> HttpResponse:
    return _edit(request, get_object_or_404(Connection, code=code))


@require_POST
@administrator
def test_provider(request: HttpRequest) -> HttpResponse:
    code = request.POST.get("code", "")
    provider = next((one for one in all_providers() if one.code == code), None)
    try:
        if provider is None:
            raise ProviderError("This provider has been removed.")
        context = {"success": _describe(_try(provider))}
    except ProviderError as error:
        context = {"problem": str(error)}
    return render(request, "providers/_outcome.html", context)


@require_POST
@administrator
def remove_provider(request: HttpRequest, code: str) -> HttpResponse:
    if connection := Connection.objects.filter(code=code).first():
        changes.remove(connection)
        changes.retry_failed_summaries()
        messages.success(request, "Removed. Chats that used it now use the default model.")
    return redirect("providers:index")


def _edit(request: HttpRequest, connection: Connection) -> HttpResponse:
    form = ConnectionForm(request.POST if request.method == "POST" else None, instance=connection)
    problem = ""
    if form.is_valid():
        try:
            messages.success(request, _save(connection, tested="untested" not in request.POST))
        except ProviderError as error:
            problem = f"Not saved. {error}"
        else:
            leave = HttpResponseClientRedirect if "HX-Request" in request.headers else redirect
            return leave(reverse("providers:index"))
    # htmx swaps in the outcome alone, so the key stays in its field and is never sent back.
    page = "_outcome" if "HX-Request" in request.headers else "edit"
    return render(request, f"providers/{page}.html", {"form": form, "problem": problem})


def _save(connection: Connection, *, tested: bool) -> str:
    provider, is_new = connected_provider(connection), connection.pk is None
    learned.forget(provider)
    trial = _try(provider) if tested else None
    try:
        with transaction.atomic():
            connection.save(force_update=not is_new)
    except IntegrityError:
        raise ProviderError("Another provider was given this name just now.") from None
    except DatabaseError:
        if Connection.objects.filter(code=connection.code).exists() or is_new:
            raise
        raise ProviderError("This provider was removed meanwhile.") from None
    outcome = "Saved."
    if trial:
        adopted = is_new and changes.adopt_if_first(connection, trial)
        outcome = f"Saved. {_describe(trial)}{' It is now the default.' if adopted else ''}"
    changes.retry_failed_summaries()
    return outcome


def _try(provider: Provider) -> Trial:
    """Try the default model, if it is this provider's."""
    default = configured_provider()
    is_default = default.code == provider.code and not default.address_file
    return try_provider(replace(provider, model=default.model) if is_default else provider)


def _describe(trial: Trial) -> str:
    count = len(trial.models)
    return (
        f"It offers {count:,} model{pluralize(count)}, and {trial.model} answered in "
        f"{trial.seconds:.1f} s."
    )
