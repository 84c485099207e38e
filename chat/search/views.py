from http import HTTPStatus

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from chat.access import current_user, signed_in
from chat.search.files import search_files
from chat.search.results import ResultPage
from chat.search.titles import search_titles
from chat.search.turns import search_turns
from memory.text.words import spoken_words

_PARTS = {"titles": search_titles, "turns": search_turns, "files": search_files}


class _SearchForm(forms.Form):
    query = forms.CharField(
        max_length=500,
        error_messages={
            "required": "Type something to search for.",
            "max_length": "A search can be at most %(limit_value)d characters. Use fewer words.",
        },
    )
    #: With `skip`, asks for more of one list.
    part = forms.ChoiceField(required=False, choices=[(name, name) for name in _PARTS])
    skip = forms.IntegerField(required=False, min_value=0, max_value=2**31)


# A POST, because addresses reach logs and what people search for is what they said.
@require_POST
@signed_in
def show_results(request: HttpRequest) -> HttpResponse:
    form = _SearchForm(request.POST)
    if not form.is_valid():
        reason = next(iter(form.errors.values()))[0]
        return JsonResponse({"error": reason}, status=HTTPStatus.BAD_REQUEST)
    owner, query = current_user(request), form.cleaned_data["query"]
    if part := form.cleaned_data["part"]:
        page = _PARTS[part](owner, query, form.cleaned_data["skip"] or 0)
        html = render_to_string("search/_page.html", {"page": page, "part": part})
        return JsonResponse({"html": html})
    pages = {part: search(owner, query) for part, search in _PARTS.items()}
    html = render_to_string("search/_results.html", pages)
    return JsonResponse({"html": html, "summary": _summary(query, *pages.values())})


def _summary(query: str, *pages: ResultPage) -> str:
    if not spoken_words(query):
        return "Search looks for words and numbers. Add a letter or a digit."
    if not (count := sum(len(page.results) for page in pages)):
        return "Nothing found. Try fewer words, and spell each one out."
    more = any(page.next_skip for page in pages)
    return f"{'More than ' if more else ''}{count} result{pluralize(count)}"
