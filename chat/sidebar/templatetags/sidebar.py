from typing import Any

from django import template

from chat.models import Conversation
from chat.sidebar.chat_list import Place, listed_chats

register = template.Library()


@register.inclusion_tag("sidebar/_sidebar.html", takes_context=True)
def sidebar(context: template.Context, current: Conversation | None) -> dict[str, Any]:
    """Draw the sidebar, and the dialogs that it shares with the chat's header."""
    user = context["user"]
    return {
        "user": user,
        "chats": listed_chats(user),
        "current_id": str(current.id) if current else "",
    }


@register.filter
def place(chat: Conversation) -> str:
    return str(Place.of(chat))
