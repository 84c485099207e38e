from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.contrib.auth.models import User

from chat.models import Conversation

PAGE_CHATS = 50


@dataclass(frozen=True)
class ChatPage:
    conversations: list[Conversation]
    has_more: bool


def recent_chats(owner: User, after: tuple[datetime, UUID] | None = None) -> ChatPage:
    """Return a page of the sidebar, following the chat with the `active_at` and id in `after`."""
    chats = Conversation.objects.filter(owner=owner).order_by("-active_at", "-id")
    if after:
        active_at, last_id = after
        chats = chats.filter(active_at__lte=active_at).exclude(active_at=active_at, id__gte=last_id)
    found = list(chats[: PAGE_CHATS + 1])
    return ChatPage(found[:PAGE_CHATS], has_more=len(found) > PAGE_CHATS)
