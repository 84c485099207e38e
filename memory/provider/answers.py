"""Reading an answer, streamed or whole, from JSON that may have any shape."""

from typing import Any

from memory.provider import transport
from memory.provider.endpoint import Endpoint
from memory.provider.errors import ProviderError
from memory.provider.reasoning import ReasoningSplitter
from memory.provider.refusals import Refusal
from memory.provider.values import Delta
from memory.text import clean_text

_MOST_CHARACTERS = 1_000_000
# Tokenizers differ by less than this, so a count that is lower still means that text was dropped.
_CUT_SHARE = 0.6
_SMALLEST_CUT_TOKENS = 1000


class Answer:
    """Collects what the events of one answer say."""

    def __init__(self, endpoint: Endpoint, splitter: ReasoningSplitter) -> None:
        self.finish_reason = ""
        self.prompt_tokens: int | None = None
        self.completion_tokens: int | None = None
        self.characters = 0
        self._endpoint = endpoint
        self._splitter = splitter
        self._has_choices = False

    def read(self, event: object) -> list[Delta]:
        fields = _mapping(event)
        if fields.get("error") or fields.get("object") == "error":
            raise Refusal(None, fields.get("error") or fields)
        if usage := _mapping(fields.get("usage")):
            self.prompt_tokens = _count(usage.get("prompt_tokens"))
            self.completion_tokens = _count(usage.get("completion_tokens"))
        choices = fields.get("choices")
        if not (choices and isinstance(choices, list)):
            return []
        self._has_choices = True
        choice = _mapping(choices[0])
        if choice.get("finish_reason") == "error":
            raise Refusal(None, choice.get("error"))
        self.finish_reason = _text(choice.get("finish_reason")) or self.finish_reason
        message = _mapping(choice.get("delta") or choice.get("message"))
        text = _text(message.get("content"))
        reasoning = _text(message.get("reasoning") or message.get("reasoning_content"))
        self.characters += len(text) + len(reasoning)
        if self.characters > _MOST_CHARACTERS:
            raise ProviderError(
                f"The model's answer ran past {_MOST_CHARACTERS:,} characters. "
                "Set LONGTHREAD_REPLY_TOKENS to limit it."
            )
        return self._splitter.feed(text, reasoning)

    def require_finished(self) -> None:
        if not self._has_choices:
            raise transport.not_an_api(self._endpoint)
        if not self.finish_reason:
            raise transport.broke_off()

    def lost_part_of(self, sent_tokens: int) -> bool:
        """Say whether the server seems to have read much less of the prompt than was sent."""
        if not self.prompt_tokens or sent_tokens < _SMALLEST_CUT_TOKENS:
            return False
        return self.prompt_tokens < sent_tokens * _CUT_SHARE


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**31 else None


def _text(value: object) -> str:
    if isinstance(value, list):
        return "".join(_text(_mapping(part).get("text")) for part in value)
    return clean_text(value) if isinstance(value, str) else ""
