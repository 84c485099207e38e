"""Putting messages into the form that one model on one server takes."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, cast

from memory.provider.endpoint import Endpoint
from memory.provider.presets import CacheMark
from memory.provider.profiles import BLIND, Quirk
from memory.provider.values import (
    MessageInParts,
    MessageWithPictures,
    ModelMessage,
    ShownPicture,
    Step,
    TextPart,
    ToolMessage,
    as_text,
)
from memory.text import clean_text
from memory.values import PromptMessage

_MARKS = {"prompt_cache_breakpoint": {"mode": "explicit"}, "cache_control": {"type": "ephemeral"}}
# OpenAI's models before GPT-5.6 cache any repeated beginning unasked, as do all of other makers'.
_NEEDS_MARKS = re.compile(r"(?:^|/)(?:gpt-(?:5\.(?:[6-9]|\d\d)|[6-9]|[1-9]\d\d?\.)|claude)")
_TEMPLATE_TOKEN = re.compile(
    r"<(?=[|｜][^<>\s]{1,40}>|/?s>|(?:start|end)_of_turn>|[be]os>)|\[(?=/?INST\])"
)


def cache_mark(endpoint: Endpoint, model: str, quirks: frozenset[Quirk]) -> CacheMark | None:
    """Return how the model must be told what to cache, if it must and can be."""
    refused = _joins_parts(endpoint, quirks) or Quirk.NO_CACHE_MARKS in quirks
    return endpoint.preset.cache_mark if _NEEDS_MARKS.search(model) and not refused else None


def shape(
    messages: Sequence[ModelMessage],
    endpoint: Endpoint,
    quirks: frozenset[Quirk],
    mark: CacheMark | None,
) -> list[ModelMessage]:
    shaped: list[ModelMessage] = []
    for message in messages:
        role = message["role"]
        role = "user" if role == "system" and Quirk.NO_SYSTEM_ROLE in quirks else role
        parts = message["content"]
        # Parts that were cut only in order to be marked are of no use to any other server.
        if (
            isinstance(parts, list)
            and not _joins_parts(endpoint, quirks)
            and (mark or not any("reusable" in part for part in parts))
        ):
            content: object = [_part(part, mark) for part in parts]
        else:
            content = _safe(as_text(message)["content"], endpoint)
        shaped.append(cast(MessageInParts, {"role": role, "content": content}))
    if _joins_roles(quirks):
        shaped = [
            PromptMessage(role=role, content="\n\n".join(one["content"] for one in run))
            for role, run in groupby(map(as_text, shaped), key=lambda message: message["role"])
        ]
    if (pictures := pictures_of(messages)) and BLIND.isdisjoint(quirks):
        words = {"type": "text", "text": shaped[-1]["content"]}
        content = [words, *({"type": "image_url", "image_url": one} for one in pictures)]
        shaped[-1] = cast(MessageInParts, {"role": "user", "content": content})
    return shaped


def pictures_of(messages: Sequence[ModelMessage]) -> list[ShownPicture]:
    return cast(MessageWithPictures, messages[-1]).get("pictures", []) if messages else []


def as_tool_messages(rounds: Sequence[Sequence[Step]], endpoint: Endpoint) -> Iterator[ToolMessage]:
    for steps in rounds:
        yield ToolMessage(role="assistant", content=None, tool_calls=list(map(_call, steps)))
        for step in steps:
            result = _safe(step.result, endpoint)
            yield ToolMessage(role="tool", tool_call_id=step.call.id, content=result)


def with_results(
    messages: Sequence[ModelMessage], rounds: Sequence[Sequence[Step]]
) -> Sequence[ModelMessage]:
    """Put what tools found before the new message, for a request that offers none."""
    found = "\n\n".join(
        step.result for steps in rounds for step in steps if step.passages or step.files
    )
    if not found:
        return messages
    return [*messages[:-1], PromptMessage(role="user", content=found), messages[-1]]


def _joins_roles(quirks: frozenset[Quirk]) -> bool:
    return not quirks.isdisjoint({Quirk.ALTERNATING_ROLES, Quirk.NO_SYSTEM_ROLE})


def _joins_parts(endpoint: Endpoint, quirks: frozenset[Quirk]) -> bool:
    # A template's token could lie across two parts.
    return _joins_roles(quirks) or Quirk.NO_PARTS in quirks or bool(endpoint.embedded_model)


def _safe(text: str, endpoint: Endpoint) -> str:
    text = clean_text(text)
    return _TEMPLATE_TOKEN.sub(r"\g<0> ", text) if endpoint.embedded_model else text


def _part(part: TextPart, mark: CacheMark | None) -> dict[str, Any]:
    marked: dict[str, Any] = {mark: _MARKS[mark]} if mark and part.get("reusable") else {}
    return {"type": "text", "text": clean_text(part["text"]), **marked}


def _call(step: Step) -> dict[str, Any]:
    call = step.call
    function = {"name": call.name, "arguments": call.arguments}
    extra = {"extra_content": call.extra_content} if call.extra_content else {}
    return {"id": call.id, "type": "function", "function": function, **extra}
