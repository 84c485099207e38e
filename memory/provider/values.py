"""What a model call takes, and what it gives back."""

from dataclasses import dataclass
from typing import Literal, TypedDict

from memory.values import PromptMessage


class TextPart(TypedDict):
    type: Literal["text"]
    text: str


class MessageInParts(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: list[TextPart]


ModelMessage = PromptMessage | MessageInParts


def as_text(message: ModelMessage) -> PromptMessage:
    """Return the message with its parts joined, as a server that takes only strings gets it."""
    content = message["content"]
    text = content if isinstance(content, str) else "".join(part["text"] for part in content)
    return {"role": message["role"], "content": text}


@dataclass(frozen=True)
class Sent:
    """The start of a reply: the messages exactly as they go. A later one replaces it."""

    messages: list[ModelMessage]


@dataclass(frozen=True)
class Delta:
    """The next piece of a reply, safe to store."""

    text: str = ""
    reasoning: str = ""
    #: All the text so far was really reasoning. Such a delta carries no text of its own.
    retract: bool = False


@dataclass(frozen=True)
class Finished:
    """The end of a reply. The token counts are the provider's own, where it gave any."""

    model: str
    finish_reason: str
    prompt_tokens: int | None
    completion_tokens: int | None
    #: Exactly as they were sent.
    messages: list[ModelMessage]
    #: A sentence for the person, or nothing.
    warning: str = ""


@dataclass(frozen=True)
class Completion:
    """A whole answer, without its reasoning."""

    text: str
    model: str
    finish_reason: str
    prompt_tokens: int | None
    completion_tokens: int | None
