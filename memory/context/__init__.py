"""What a model is told about a history. Building it calls no model and waits for no worker."""

from memory.context.assembly import read_context
from memory.context.memory_message import MEMORY_RULES
from memory.context.prompt import MessageTooLarge, Prompt, build_prompt, check_size
from memory.context.selection import Context

__all__ = [
    "MEMORY_RULES",
    "Context",
    "MessageTooLarge",
    "Prompt",
    "build_prompt",
    "check_size",
    "read_context",
]
