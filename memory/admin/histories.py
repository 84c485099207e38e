"""Conversations and API subjects, side by side."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_POST

from memory.admin.base import (
    InspectingAdmin,
    history_link,
    list_link,
    may_operate,
    may_read,
    next_context,
)
from memory.branches import relatives
from memory.correcting import rebuild_history
from memory.grid import Cell
from memory.models import History, Segment
from memory.outline import Drawing, draw, read_outline


@admin.register(History)
class HistoryAdmin(InspectingAdmin[History]):
    list_display = ["__str__", "owner", "subject", "title", "turns", "size", "state"]
    list_filter = ["kind", "deferred", "scope"]
    search_fields = ["title", "name", "=scope__user__username"]
    fields = [
        "owner",
        "subject",
        "title",
        "turns",
        "size",
        "project",
        "isolated",
        "branch_of",
        "all_segments",
    ]
    text_fields = ("title",)
    list_select_related = ["scope__user"]
    actions = ["rebuild"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[History]:
        return super().get_queryset(request).filter(expires_at=None)

    def branch_of(self, history: History) -> str:
        parent = history.lineage and relatives(history).filter(name=history.lineage[-1][0]).first()
        return history_link(parent) if parent else "–"

    def owner(self, history: History) -> str:
        return list_link("history", history.scope, scope=history.scope_id)

    def subject(self, history: History) -> str:
        return (history.name or "(none given)") if history.kind == History.Kind.SUBJECT else "–"

    @admin.display(ordering="turn_count")
    def turns(self, history: History) -> str:
        return f"{history.turn_count:,}"

    @admin.display(description="tokens", ordering="tokens")
    def size(self, history: History) -> str:
        return f"{history.tokens:,}"

    def state(self, history: History) -> str:
        if history.deferred:
            return "Put off by its owner"
        return "Work is due" if history.due_at else "Up to date"

    @admin.display(description="segments")
    def all_segments(self, history: History) -> str:
        return list_link("segment", "List them all", history=history.pk)

    @admin.action(description="Rebuild the summaries", permissions=["operate"])
    def rebuild(self, request: HttpRequest, histories: QuerySet[History]) -> None:
        count = sum(map(rebuild_history, histories))
        self.message_user(
            request, f"Summaries to write again: {count:,}. The old ones serve until then."
        )

    def get_urls(self) -> list[URLPattern]:
        rebuild = self.admin_site.admin_view(require_POST(self._rebuild_one))
        segment = self.admin_site.admin_view(self._open_segment)
        return [
            path("<int:pk>/rebuild/", rebuild, name="memory_history_rebuild"),
            path("<int:pk>/at/<int:level>/<int:index>/", segment, name="memory_history_segment"),
            *super().get_urls(),
        ]

    def _open_segment(self, request: HttpRequest, pk: int, level: int, index: int) -> HttpResponse:
        if not _may_view_segments(request):
            raise PermissionDenied
        segment = get_object_or_404(Segment, history=pk, level=level, index=index)
        return redirect("admin:memory_segment_change", segment.pk)

    def _rebuild_one(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not may_operate(request):
            raise PermissionDenied
        get_object_or_404(History, pk=pk)
        self.rebuild(request, History.objects.filter(pk=pk))
        return redirect("admin:memory_history_change", pk)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        history: History = context["original"]
        context |= {
            "title": "History",
            "state": self.state(history),
            "may_read": may_read(request),
            "tree": _tree(request, history),
            "progress": history.segments.aggregate(
                total=Count("pk"), fresh=Count("pk", filter=Q(stale=False))
            ),
        }
        return super().render_change_form(request, context, *args, **kwargs)


def _may_view_segments(request: HttpRequest) -> bool:
    return admin.site.get_model_admin(Segment).has_view_permission(request)


def _tree(request: HttpRequest, history: History) -> Drawing | None:
    linked = _may_view_segments(request)

    def link(target: Cell | int) -> str:
        if linked and isinstance(target, Cell):
            return reverse("admin:memory_history_segment", args=[history.pk, *target])
        return ""

    outline = read_outline(history, next_context(history))
    return draw(outline, link) if outline.stretches else None
