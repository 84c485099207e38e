"""Segments, and the way down from one to the turns that it stands for."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator

from memory.admin.base import InspectingAdmin, history_link, may_read, next_context
from memory.models import Segment
from memory.models.segments import in_cells


@admin.register(Segment)
class SegmentAdmin(InspectingAdmin[Segment]):
    list_display = [
        "turns",
        "level",
        "owner",
        "of_history",
        "beginning",
        "written_by",
        "size",
        "lost_notes",
    ]
    list_filter = ["level", "history__kind", "written_by", "corrected", "history__scope"]
    search_fields = ["summary", "=history__scope__user__username", "=history__name"]
    fields = [
        "summary",
        "owner",
        "of_history",
        "offsets",
        "covered",
        "size",
        "written_by",
        "written_at",
        "lost_notes",
    ]
    text_fields = ("summary", "beginning")
    list_select_related = ["history__scope__user"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Segment]:
        return super().get_queryset(request).filter(history__expires_at=None)

    @admin.display(description="turns", ordering="from_offset")
    def turns(self, segment: Segment) -> str:
        return segment.cell.turn_range

    def owner(self, segment: Segment) -> str:
        return str(segment.history.scope)

    @admin.display(description="history")
    def of_history(self, segment: Segment) -> str:
        return history_link(segment.history)

    def offsets(self, segment: Segment) -> str:
        return f"{segment.from_offset}–{segment.to_offset}"

    @admin.display(description="summary")
    def beginning(self, segment: Segment) -> str:
        return Truncator(segment.summary).chars(200)

    @admin.display(description="tokens / sources")
    def size(self, segment: Segment) -> str:
        share = segment.tokens / max(segment.source_tokens, 1)
        return f"{segment.tokens:,} / {segment.source_tokens:,} ({share:.0%})"

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        segment: Segment = context["original"]
        history, cell = segment.history, segment.cell
        turns = history.turns.among(cell.numbers).order_by("number") if cell.level == 1 else ()
        next_prompt = next_context(history)
        context |= {
            "is_spare": next_prompt and next_prompt.under(cell),
            "title": "Segment",
            "may_read": may_read(request),
            "parent": history.segments.filter(in_cells([cell.parent])).first(),
            "children": history.segments.filter(in_cells(cell.children)).order_by("index"),
            "turns": turns,
        }
        return super().render_change_form(request, context, *args, **kwargs)
