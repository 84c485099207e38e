"""Shaping a request for one model, and reshaping it when the model refuses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self

from memory.provider.catalog import choose_model
from memory.provider.endpoint import Endpoint
from memory.provider.errors import PromptTooLong, ProviderError
from memory.provider.profiles import Profile, Quirk, load_profile, save_profile
from memory.provider.provider import Provider
from memory.provider.refusals import Refusal
from memory.provider.values import MessageInParts, ModelMessage, TextPart, as_text
from memory.text import clean_text
from memory.text.tokens import count_tokens
from memory.values import PromptMessage

# Read before the status: some servers report a template's complaint as an outage.
_QUIRK_SIGNS = {
    Quirk.ALTERNATING_ROLES: r"roles must alternate|successive user or assistant messages",
    Quirk.NO_SYSTEM_ROLE: r"system role not supported",
    Quirk.NO_MAX_TOKENS: r"unsupported.*\bmax_tokens|\bmax_tokens\W+is not supported",
    Quirk.NO_TEMPERATURE: r"\btemperature\b",
    Quirk.NO_STREAM_OPTIONS: r"stream_options|include_usage",
    Quirk.NO_SCHEMA: r"response.?format|schema|structured.output|grammar",
    Quirk.NO_PARTS: r"content\b.{0,80}\b(string|str)\b",
}

# Tiny models loop. The DRY sampler acts only on a run of repeated tokens, here long enough to let
# a UUID or a URL be copied out of memory. A plain penalty, or a shorter run, garbles those.
_EMBEDDED_SAMPLING = {
    "temperature": 0.2,
    "dry_multiplier": 0.8,
    "dry_allowed_length": 96,
    "dry_penalty_last_n": 512,
}
_TEMPLATE_TOKEN = re.compile(
    r"<(?=[|｜][^<>\s]{1,40}>|/?s>|(?:start|end)_of_turn>|[be]os>)|\[(?=/?INST\])"
)


@dataclass
class Call:
    """One answer being asked of a model, over as many tries as its quirks take."""

    provider: Provider
    endpoint: Endpoint
    model: str
    profile: Profile
    stream: bool
    max_tokens: int | None
    temperature: float | None
    #: The JSON schema that the answer must follow.
    schema: dict[str, Any] | None = None

    @classmethod
    def prepare(
        cls, provider: Provider, *, stream: bool, max_tokens: int | None, temperature: float | None
    ) -> Self:
        endpoint, model = provider.endpoint(), choose_model(provider)
        profile = load_profile(provider, model)
        return cls(provider, endpoint, model, profile, stream, max_tokens, temperature)

    def body(self, messages: Sequence[ModelMessage]) -> dict[str, Any]:
        body = self._options()
        quirks = self.profile.quirks
        if Quirk.NO_MAX_TOKENS in quirks and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if Quirk.NO_TEMPERATURE in quirks:
            body.pop("temperature", None)
        if Quirk.NO_STREAM_OPTIONS in quirks:
            body.pop("stream_options", None)
        if self.schema and Quirk.NO_SCHEMA not in quirks:
            format = {"name": "answer", "strict": True, "schema": self.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": format}
        return body | {
            "model": self.model,
            "messages": self._shaped(messages),
            "stream": self.stream,
        }

    def _options(self) -> dict[str, Any]:
        options: dict[str, Any] = dict(_EMBEDDED_SAMPLING) if self.endpoint.embedded_model else {}
        if self.temperature is not None:
            options["temperature"] = self.temperature
        if self.max_tokens:
            # Not max_completion_tokens, which some servers ignore without a word.
            options["max_tokens"] = self.profile.output_tokens(self.max_tokens)
        if self.stream:
            options["stream_options"] = {"include_usage": True}
        if f".{self.endpoint.host}".endswith(".openrouter.ai"):
            # Otherwise it cuts the middle out of a long prompt.
            options["plugins"] = [{"id": "context-compression", "enabled": False}]
        merged = options | _extra_fields(self.provider, self.model)
        return {name: value for name, value in merged.items() if value is not None}

    def _shaped(self, messages: Sequence[ModelMessage]) -> list[ModelMessage]:
        quirks = self.profile.quirks
        joins_roles = not quirks.isdisjoint({Quirk.ALTERNATING_ROLES, Quirk.NO_SYSTEM_ROLE})
        # A template's token could lie across two parts.
        joins_parts = joins_roles or Quirk.NO_PARTS in quirks or self.endpoint.embedded_model
        shaped = [self._cleaned(as_text(one) if joins_parts else one) for one in messages]
        if not joins_roles:
            return shaped
        return [
            PromptMessage(role=role, content="\n\n".join(as_text(one)["content"] for one in run))
            for role, run in groupby(shaped, key=lambda message: message["role"])
        ]

    def _cleaned(self, message: ModelMessage) -> ModelMessage:
        role, content = message["role"], message["content"]
        if role == "system" and Quirk.NO_SYSTEM_ROLE in self.profile.quirks:
            role = "user"
        if not isinstance(content, str):
            parts: list[TextPart] = [{**one, "text": clean_text(one["text"])} for one in content]
            return MessageInParts(role=role, content=parts)
        content = clean_text(content)
        if self.endpoint.embedded_model:
            content = _TEMPLATE_TOKEN.sub(r"\g<0> ", content)
        return PromptMessage(role=role, content=content)

    def adapt(self, refusal: Refusal, messages: Sequence[ModelMessage]) -> None:
        """Learn from `refusal` so that the next `body()` differs, or raise a ProviderError."""
        if refusal.is_overflow:
            self._remember(self._after_overflow(refusal, prompt_tokens(messages)))
            raise self._too_long() from None
        for quirk, sign in _QUIRK_SIGNS.items():
            # Some servers refuse a field that they don't know without naming it.
            suspect = quirk is Quirk.NO_SCHEMA and refusal.status in (400, 422)
            if suspect or re.search(sign, refusal.text, re.IGNORECASE):
                profile = replace(self.profile, quirks=self.profile.quirks | {quirk})
                if replace(self, profile=profile).body(messages) != self.body(messages):
                    self._remember(profile)
                    return
        raise refusal.explained(self.endpoint, self.model, messages) from None

    def note_cut_prompt(self, read_tokens: int) -> PromptTooLong:
        """Remember that the server read only so much, and return the error that says so."""
        self._remember(self.profile.limited_to(read_tokens * 0.9))
        return self._too_long()

    def _after_overflow(self, refusal: Refusal, sent_tokens: int) -> Profile:
        window = refusal.window_tokens
        if not window:
            return self.profile.limited_to(sent_tokens / 2)
        profile = replace(self.profile, window_tokens=window)
        asked = self.profile.output_tokens(self.max_tokens)
        if sent_tokens <= profile.budget_tokens and profile.output_tokens(asked) != asked:
            # The prompt fitted; the output limit did not.
            return profile
        # Only llama.cpp's count is exact. Other servers stop counting just past the limit.
        ours_per_theirs = sent_tokens / (refusal.number("n_prompt_tokens") or sent_tokens or 1)
        return profile.limited_to(min(sent_tokens * 0.75, window * 0.7 * ours_per_theirs))

    def _remember(self, profile: Profile) -> None:
        self.profile = profile
        save_profile(self.provider, self.model, profile)

    def _too_long(self) -> PromptTooLong:
        return PromptTooLong(
            f"The prompt is too long for “{self.model}”, so its budget is now "
            f"{self.profile.budget_tokens:,} tokens. Try again, and if this keeps happening, lower "
            "LONGTHREAD_CONTEXT_TOKENS or give the model a larger context window."
        )


def _extra_fields(provider: Provider, model: str) -> dict[str, Any]:
    extra = dict(provider.extra_body)
    per_model = extra.pop("per_model", {})
    fields = per_model.get(model, {}) if isinstance(per_model, dict) else None
    if not isinstance(fields, dict):
        raise ProviderError(
            'In LONGTHREAD_EXTRA_BODY, "per_model" must look like {"model": {"field": "value"}}.'
        )
    return extra | fields


def prompt_tokens(messages: Sequence[ModelMessage]) -> int:
    return sum(count_tokens(clean_text(as_text(message)["content"])) for message in messages)
