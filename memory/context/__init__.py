"""What a model is told about a history. Building it calls no model and waits for no worker."""

from memory.context.assembly import read_context
from memory.context.prompt import MessageTooLarge, Prompt, build_prompt, check_size
from memory.context.selection import Context
from memory.context.wording import MEMORY_RULES

__all__ = [
    "MEMORY_RULES",
    "Context",
    "MessageTooLarge",
    "Prompt",
    "build_prompt",
    "check_size",
    "read_context",
]
