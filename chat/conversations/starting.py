"""Making a conversation."""

import uuid
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from chat.conversations.titles import title_from
from chat.models import Conversation
from chat.replies import exchanges
from memory.log import open_history
from memory.models import History

_KEY_NAMESPACE = UUID("6f1d0c52-8f0b-4a4e-9a53-1b7c2f9de410")


def open_conversation(
    owner: User,
    title: str,
    *,
    conversation_id: UUID | None = None,
    automatic_title: bool = False,
    model: str = "",
) -> Conversation:
    """Return the conversation with this id, making it and its history if there is none."""
    conversation_id = conversation_id or uuid.uuid4()
    history = open_history(owner, History.Kind.CHAT, str(conversation_id), title=title)
    conversation, _ = Conversation.objects.get_or_create(
        id=conversation_id,
        owner=owner,
        defaults={
            "history": history,
            "title": title,
            "title_is_automatic": automatic_title,
            "model": model,
        },
    )
    return conversation


def start_conversation(owner: User, key: str, message: str, *, model: str = "") -> Conversation:
    """Begin a chat with its first message. The same `key` gives the same chat."""
    with transaction.atomic():
        conversation = open_conversation(
            owner,
            title_from(message),
            conversation_id=uuid.uuid5(_KEY_NAMESPACE, f"{owner.pk}:{key}"),
            automatic_title=True,
            model=model,
        )
        exchanges.send(conversation, key, message)
    return conversation
