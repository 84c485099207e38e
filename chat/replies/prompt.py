"""What the model is told."""

from django.utils import timezone

from chat.models import Conversation
from memory.context import MEMORY_RULES, Prompt, build_prompt, check_size
from memory.provider import budget_tokens

SYSTEM_MESSAGE = f"You are a helpful assistant. Answer clearly and truthfully. {MEMORY_RULES}"


def check_message_size(message: str) -> None:
    """Raise `MessageTooLarge` if no prompt could hold `message`."""
    check_size(SYSTEM_MESSAGE, message, budget_tokens())


def build_reply_prompt(conversation: Conversation, message: str, budget: int) -> Prompt:
    return build_prompt(
        conversation.history,
        system=SYSTEM_MESSAGE,
        message=message,
        identifiers={
            "user": conversation.owner.get_username(),
            "conversation": str(conversation.id),
            "today": timezone.localdate().isoformat(),
        },
        budget_tokens=budget,
    )
