from typing import Any

from django import template

from chat.models import Conversation
from chat.sidebar.listing import recent_chats

register = template.Library()


@register.inclusion_tag("sidebar/_sidebar.html", takes_context=True)
def sidebar(context: template.RequestContext, current: Conversation | None) -> dict[str, Any]:
    user = context["user"]
    return {"user": user, "chats": recent_chats(user), "current_id": current and current.id}
