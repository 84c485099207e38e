"""A reply's prompt: the system message, one message of memory, and the new message."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import takewhile

from django.conf import settings

from memory.context import memory_message, shares
from memory.context.assembly import assemble_context
from memory.context.caching import in_parts
from memory.context.pictures import load_pictures
from memory.context.pieces import Cost, Piece
from memory.context.selection import Context
from memory.days import owners_time
from memory.files.models import File
from memory.models import History
from memory.provider.values import (
    MessageInParts,
    MessageWithPictures,
    ModelMessage,
    ShownPicture,
    TextPart,
)
from memory.text.tokens import count_tokens
from memory.values import FilePassage, FileRecord, Message, PromptMessage, TurnRecord

#: What a chat template adds around a message.
_FRAMING_TOKENS = 5
#: Kept from even the longest message, so that the turn before it is never quite lost.
_LEAST_MEMORY_TOKENS = 200
#: For one more tool's definition.
_FILE_TOOL_TOKENS = 80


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
    #: For system, labels, pins, segments, turns, notes, recall, standing, message, files, facts.
    tokens_by_part: dict[str, int]
    budget_tokens: int
    #: The memory message, cut and marked for a provider that must be told what to cache.
    memory_parts: list[TextPart] = field(default_factory=list)
    pictures: list[ShownPicture] = field(default_factory=list, repr=False)

    @property
    def tokens(self) -> int:
        return sum(self.tokens_by_part.values())

    def in_parts(self) -> list[ModelMessage]:
        messages: list[ModelMessage] = list(self.messages)
        if self.memory_parts:
            messages[1] = MessageInParts(role="user", content=self.memory_parts)
        if self.pictures:
            text = self.messages[-1]["content"]
            messages[-1] = MessageWithPictures(role="user", content=text, pictures=self.pictures)
        return messages


def check_size(system: str, message: str, budget_tokens: int) -> None:
    """Raise MessageTooLarge unless the message can be sent whole."""
    limit = budget_tokens - count_tokens(system) - 3 * _FRAMING_TOKENS - _LEAST_MEMORY_TOKENS
    tokens = count_tokens(message)
    if tokens > limit:
        raise MessageTooLarge(tokens, max(limit, 0))


def keep_tokens(history: History, budget_tokens: int) -> int:
    """Return the room within which the history's summaries are opened. With 0, none is."""
    if history.strict_window:
        return 0
    chosen: int | None = settings.LONGTHREAD_KEEP_TOKENS
    return int(budget_tokens * shares.KEEP) if chosen is None else chosen


def build_prompt(
    history: History,
    *,
    system: str,
    message: str,
    budget_tokens: int,
    identifiers: Mapping[str, str] | None = None,
    before_number: int | None = None,
    dated: bool = False,
    spare_tokens: int = 0,
    files: Sequence[FileRecord] = (),
    sees: bool = False,
) -> Prompt:
    """Return the prompt for a new message, within `budget_tokens`. Calls no model.

    `identifiers` come from the application's own state, never from the conversation. With
    `before_number`, memory holds nothing of that turn or of later ones, as a regeneration needs.
    If `dated`, it says what day it is. All dates are in the owner's time zone. Memory leaves
    `spare_tokens` of the budget free. `files` come with the message, and the history must hold
    them. Pictures are shown only to a model that `sees`.
    """
    question = message
    message = message or Message("user", "", files=tuple(files)).with_file_names
    check_size(system, message, budget_tokens)

    @cache
    def cost(piece: Piece) -> int:
        pixels = piece.picture_tokens if isinstance(piece, FilePassage) else 0
        return count_tokens(memory_message.block(piece)) + pixels

    with owners_time(history):
        opening, today = (
            memory_message.opening(identifiers or {}),
            memory_message.today() if dated else "",
        )
        with_files = File.objects.filter(scope=history.scope_id).exists()
        if with_files and spare_tokens:
            spare_tokens += _FILE_TOOL_TOKENS
        labels = memory_message.longest_labels(today, with_files=with_files)
        fixed = [system, opening, *labels, message]
        context = assemble_context(
            history,
            question,
            budget_tokens - spare_tokens - sum(map(count_tokens, fixed)) - 3 * _FRAMING_TOKENS,
            cost,
            keep=keep_tokens(history, budget_tokens),
            with_details=True,
            before_number=before_number,
            attached=[file.id for file in files] if with_files else None,
            sees=sees,
        )
        real = _real_turns(context)
        context = _without_wishes_of(real, context)
        quoted = replace(context, turns=context.turns[: len(context.turns) - len(real)])
        memory = memory_message.memory(quoted, opening, today, before_turns=bool(real))
        parts = _tokens_by_part(quoted, cost)
        memory_parts = in_parts(memory, opening, quoted) if memory else []

    if today and not memory:
        system = f"{system}\n\n{today}"
    said: list[PromptMessage] = [
        {"role": each.role, "content": each.with_file_names}
        for turn in real
        for each in turn.messages
    ]
    messages: list[PromptMessage] = [{"role": "system", "content": system}]
    if memory:
        messages.append({"role": "user", "content": memory})
    messages += [*said, {"role": "user", "content": message}]

    label_tokens = count_tokens(memory) - sum(parts.values()) + _FRAMING_TOKENS * (3 + len(said))
    label_tokens += sum(passage.picture_tokens for passage in context.files)
    parts["turns"] += sum(count_tokens(one["content"]) for one in said)
    tokens_by_part = {
        "system": count_tokens(system),
        "labels": label_tokens,
        **parts,
        "message": count_tokens(message),
    }
    pictures = load_pictures(context.files)
    return Prompt(messages, context, tokens_by_part, budget_tokens, memory_parts, pictures)


def _tokens_by_part(context: Context, cost: Cost) -> dict[str, int]:
    parts: dict[str, Sequence[Piece]] = {
        "pins": context.pins,
        "segments": [*context.segments, *context.details],
        "turns": context.turns,
        "notes": context.notes,
        "recall": context.recalled,
        "standing": context.standing,
    }
    if context.files:
        parts["files"] = context.files
    if context.facts:
        parts["facts"] = context.facts
    return {name: sum(map(cost, pieces)) for name, pieces in parts.items()}


def _without_wishes_of(real: list[TurnRecord], context: Context) -> Context:
    """A wish that the model reads in its own place, as in a plain chat, isn't said again."""
    whole = {turn.number for turn in real} & context.whole_turns
    said_again = (one for one in context.standing if one.kind == "wish")
    in_place = [wish for wish in said_again if wish.turn_number in whole]
    return replace(context, standing=[one for one in context.standing if one not in in_place])


def _real_turns(context: Context) -> list[TurnRecord]:
    """Return the turns that go as messages of their own, which cost less so than between tags."""
    if settings.LONGTHREAD_PROMPT_SHAPE != "messages":
        return []
    newest = list(takewhile(lambda entry: isinstance(entry, TurnRecord), context.timeline[::-1]))
    return context.turns[len(context.turns) - len(newest) :]
