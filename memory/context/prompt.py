"""A reply's prompt: the system message, one message of memory, and the new message."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from memory.context import shares, wording
from memory.context.assembly import assemble_context
from memory.context.selection import Context, Piece
from memory.models import History
from memory.tokens import count_tokens
from memory.values import PromptMessage

#: What a chat template adds around three messages.
_FRAMING_TOKENS = 15
#: Kept from even the longest message, so that the turn before it is never quite lost.
_LEAST_MEMORY_TOKENS = 200


class MessageTooLarge(ValueError):
    def __init__(self, tokens: int, limit_tokens: int) -> None:
        super().__init__(
            f"This message is {tokens:,} tokens and the limit is {limit_tokens:,}. "
            "Try sending it in parts."
        )
        self.tokens = tokens
        self.limit_tokens = limit_tokens


@dataclass(frozen=True)
class Prompt:
    messages: list[PromptMessage]
    context: Context
    #: In the prompt's order: system, labels, pins, notes, segments, turns, recall and message.
    tokens_by_part: dict[str, int]
    budget_tokens: int

    @property
    def tokens(self) -> int:
        return sum(self.tokens_by_part.values())


def check_size(system: str, message: str, budget_tokens: int) -> None:
    """Raise MessageTooLarge unless the message can be sent whole."""
    limit = budget_tokens - count_tokens(system) - _FRAMING_TOKENS - _LEAST_MEMORY_TOKENS
    tokens = count_tokens(message)
    if tokens > limit:
        raise MessageTooLarge(tokens, max(limit, 0))


def build_prompt(
    history: History,
    *,
    system: str,
    message: str,
    budget_tokens: int,
    identifiers: Mapping[str, str] | None = None,
    before_number: int | None = None,
) -> Prompt:
    """Return the prompt for a new message, within `budget_tokens`. Calls no model.

    `identifiers` come from the application's own state, never from the conversation. With
    `before_number`, memory holds nothing of that turn or of later ones, as a regeneration needs.
    """
    check_size(system, message, budget_tokens)
    system_tokens, message_tokens = count_tokens(system), count_tokens(message)
    opening = wording.opening(identifiers or {})
    label_tokens = count_tokens(opening + wording.CLOSING)
    room = budget_tokens - system_tokens - message_tokens - label_tokens - _FRAMING_TOKENS

    @cache
    def cost(piece: Piece) -> int:
        return count_tokens(wording.block(piece))

    recall_room = shares.recall_tokens(history.tokens)
    context = assemble_context(
        history, message, room, cost, recall_room, before_number=before_number
    )
    blocks = "".join(map(wording.block, context.pieces))
    messages: list[PromptMessage] = [{"role": "system", "content": system}]
    if blocks:
        messages.append({"role": "user", "content": opening + blocks + wording.CLOSING})
    messages.append({"role": "user", "content": message})

    tokens_by_part = {
        "system": system_tokens,
        "labels": _FRAMING_TOKENS + (label_tokens if blocks else 0),
        "pins": sum(map(cost, context.pins)),
        "notes": sum(map(cost, context.notes)),
        "segments": sum(map(cost, context.segments)),
        "turns": sum(map(cost, context.turns)),
        "recall": sum(map(cost, context.recalled)),
        "message": message_tokens,
    }
    return Prompt(messages, context, tokens_by_part, budget_tokens)
