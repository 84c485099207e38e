"""Remembering that an imported chat has lost a typed pin, but nothing of its words.

A typed pin has no id, so this is all that tells a new one in a file from one that was removed.
"""

from typing import Any

from chat.models import Conversation
from chat.transfer import imported_chats
from memory.models import History
from memory.notes.models import Note

ORIGIN = "a typed pin was retracted"


def has_lost_a_typed_pin(conversation: Conversation) -> bool:
    return conversation.arrivals.filter(origin=ORIGIN).exists()


def remember(history: History, text: str, **_: Any) -> None:
    imported = Conversation.objects.filter(history=history, arrivals__isnull=False).first()
    typed = Note.objects.filter(history=history, turn=None, text=text)
    if imported and typed.exists() and not has_lost_a_typed_pin(imported):
        imported_chats.record(imported, ORIGIN, [])
