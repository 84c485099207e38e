"""What a model call gives back."""

from dataclasses import dataclass

from memory.values import PromptMessage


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
    messages: list[PromptMessage]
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
