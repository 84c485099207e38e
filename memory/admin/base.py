"""What the admin's memory pages share: no editing, and no text without the permission."""

from typing import Any, TypeVar

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from memory.context import Context, MessageTooLarge, build_prompt
from memory.models import History
from memory.provider import budget_tokens

_M = TypeVar("_M", bound=Model)


def may_read(request: HttpRequest) -> bool:
    return request.user.has_perm("memory.read_conversations")


def may_operate(request: HttpRequest) -> bool:
    return request.user.has_perm("memory.change_history")


def list_link(model_name: str, label: object, **filters: int) -> str:
    url = reverse(f"admin:memory_{model_name}_changelist")
    return format_html('<a href="{}?{}">{}</a>', url, urlencode(filters), label)


def history_link(history: History) -> str:
    url = reverse("admin:memory_history_change", args=[history.pk])
    subject = f" ({history.name[:40] or 'unnamed'})" if history.kind == History.Kind.SUBJECT else ""
    return format_html('<a href="{}">{}{}</a>', url, history, subject)


class InspectingAdmin(admin.ModelAdmin[_M]):
    #: Columns and fields that hold conversation text.
    text_fields: tuple[str, ...] = ()
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: _M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: _M | None = None) -> bool:
        return False

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return may_operate(request)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        field = lookup.removesuffix("__exact").removesuffix("__id")
        # Django would allow any field, and so give text away to guesses.
        return field == "history" or field in self.list_filter

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return self._visible(request, super().get_list_display(request))

    def get_fields(self, request: HttpRequest, obj: _M | None = None) -> list[Any]:
        return self._visible(request, super().get_fields(request, obj))

    def get_search_fields(self, request: HttpRequest) -> list[str]:
        return self._visible(request, super().get_search_fields(request))

    def _visible(self, request: HttpRequest, names: Any) -> list[Any]:
        return [name for name in names if may_read(request) or name not in self.text_fields]


def next_context(history: History) -> Context | None:
    """Return what a chat's next prompt holds under the default model. A subject has no prompt."""
    if history.kind != History.Kind.CHAT:
        return None
    try:
        return build_prompt(history, system="", message="", budget_tokens=budget_tokens()).context
    except MessageTooLarge:
        return None
