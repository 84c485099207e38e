from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from chat.access import current_user, signed_in
from memory.facts import editing
from memory.facts.models import Fact
from memory.facts.selection import newest_first, still_true
from memory.log import scope_of
from memory.models import Project


@require_http_methods(["GET", "HEAD", "POST"])
@signed_in
def list_facts(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request)
    try:
        editing.add_fact(scope_of(current_user(request)).pk, request.POST.get("text", ""))
    except editing.BadFact as error:
        return _page(request, problem=str(error), typed=request.POST.get("text", ""))
    return redirect("facts:index")


@require_POST
@signed_in
def change_fact(request: HttpRequest, fact_id: int) -> HttpResponse:
    fact, text = _find(request, fact_id), request.POST.get("text", "")
    if fact is None:
        return _page(request, problem="That fact has been removed meanwhile.", typed=text)
    try:
        if switch := request.POST.get("switch"):
            editing.switch_fact(fact, off=switch == "off")
        else:
            editing.edit_fact(fact, text)
    except editing.BadFact as error:
        return _page(request, problem=str(error), typed=text)
    return redirect("facts:index")


@require_POST
@signed_in
def remove_fact(request: HttpRequest, fact_id: int) -> HttpResponse:
    if fact := _find(request, fact_id):
        editing.remove_fact(fact)
    if not request.accepts("text/html"):
        return JsonResponse({})
    messages.success(request, "Removed.")
    return redirect("facts:index")


def _find(request: HttpRequest, fact_id: int) -> Fact | None:
    return Fact.objects.filter(pk=fact_id, scope__user=current_user(request), removed=False).first()


def _page(request: HttpRequest, **refusal: Any) -> HttpResponse:
    scope = scope_of(current_user(request))
    rows = scope.facts.filter(removed=False).exclude(turn__history__isolated=True)
    facts = newest_first(
        rows.select_related("turn__history__conversation", "turn__history__project")
    )
    circles: dict[Project | None, list[Fact]] = defaultdict(list, {None: []})
    for fact in facts:
        project = fact.turn.history.project if fact.turn else None
        circles[project if project and not project.shares else None].append(fact)
    holding = {project: still_true(its_facts) for project, its_facts in circles.items()}
    current = {fact.pk for its_facts in holding.values() for fact in its_facts}
    context = {
        "groups": [(project, its_facts) for project, its_facts in holding.items() if its_facts],
        "replaced": [fact for fact in facts if fact.pk not in current],
        "used": request.GET.get("used", "").split("."),
        "is_on": scope.recall_across_chats,
    }
    return render(request, "facts/index.html", context | refusal, status=400 if refusal else 200)
