"""Facts about people, and their projects."""

from django.contrib import admin

from memory.admin.base import InspectingAdmin, history_link
from memory.facts.models import Fact
from memory.models import Project


@admin.register(Fact)
class FactAdmin(InspectingAdmin[Fact]):
    list_display = ["scope", "text", "said_in", "stated_at", "switched_off", "removed"]
    fields = ["scope", "text", "said_in", "stated_at"]
    list_filter = ["scope"]
    text_fields = ("text",)
    list_select_related = ["scope__user", "turn__history"]

    def said_in(self, fact: Fact) -> str:
        return history_link(fact.turn.history) if fact.turn else "–"


@admin.register(Project)
class ProjectAdmin(InspectingAdmin[Project]):
    list_display = ["__str__", "scope", "name", "shares"]
    fields = ["scope", "name", "instructions", "model", "shares"]
    list_filter = ["scope"]
    text_fields = ("name", "instructions")
    list_select_related = ["scope__user"]
