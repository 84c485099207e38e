"""Shaping a request for one model, and reshaping it when the model refuses."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from memory.provider import shaping
from memory.provider.catalog import choose_model
from memory.provider.endpoint import Endpoint
from memory.provider.errors import PromptTooLong, ProviderError, UnknownModel
from memory.provider.presets import OPENROUTER
from memory.provider.profiles import Profile, Quirk, save_profile
from memory.provider.provider import Provider
from memory.provider.refusals import Refusal
from memory.provider.values import ModelMessage, Step, as_text
from memory.text import clean_text
from memory.text.tokens import count_tokens

# Read before the status: some servers report a template's complaint as an outage.
_QUIRK_SIGNS = {
    Quirk.ALTERNATING_ROLES: r"roles must alternate|successive user or assistant messages",
    Quirk.NO_SYSTEM_ROLE: r"system role not supported",
    Quirk.NO_MAX_TOKENS: r"unsupported.*\bmax_tokens|\bmax_tokens\W+is not supported",
    Quirk.NO_TEMPERATURE: r"\btemperature\b",
    Quirk.NO_STREAM_OPTIONS: r"stream_options|include_usage",
    Quirk.NO_SCHEMA: r"response.?format|schema|structured.output|grammar",
    Quirk.NO_CACHE_MARKS: r"prompt_cache|cache_control",
    Quirk.NO_PICTURES: r"image|vision|multi.?modal|mmproj",
    Quirk.NO_PARTS: r"content\b.{0,80}\b(string|str)\b",
    Quirk.NO_TOOLS: r"\btool|function.?call|--jinja",
}
#: Some servers refuse a field that they don't know without naming it.
_SUSPECTS = (Quirk.NO_SCHEMA, Quirk.NO_TOOLS, Quirk.NO_PICTURES)
_THINKING_TOKENS = (8_192, 32_768)

# Tiny models loop. The DRY sampler acts only on a run of repeated tokens, here long enough to let
# a UUID or a URL be copied out of memory. A plain penalty, or a shorter run, garbles those.
_EMBEDDED_SAMPLING = {
    "temperature": 0.2,
    "dry_multiplier": 0.8,
    "dry_allowed_length": 96,
    "dry_penalty_last_n": 512,
}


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
    #: The definitions of the tools to offer, and the rounds of their use so far.
    tools: Sequence[Mapping[str, Any]] = ()
    rounds: list[list[Step]] = field(default_factory=list)
    #: Tools or pictures are being left out, to see whether they were what was refused.
    has_suspicion: bool = False

    @classmethod
    def prepare(
        cls, provider: Provider, *, stream: bool, max_tokens: int | None, temperature: float | None
    ) -> Self:
        endpoint, (model, profile) = provider.endpoint(), choose_model(provider)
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
        mark = shaping.cache_mark(self.endpoint, self.model, quirks)
        if mark == "prompt_cache_breakpoint":
            # Or it also charges for caching the whole prompt, which is never sent again.
            body.setdefault("prompt_cache_options", {"mode": "explicit"})
        if self.tools and Quirk.NO_TOOLS not in quirks:
            body["tools"] = list(self.tools)
            shaped = shaping.shape(messages, self.endpoint, quirks, mark)
            shaped += shaping.as_tool_messages(self.rounds, self.endpoint)
        else:
            told = shaping.with_results(messages, self.rounds)
            shaped = shaping.shape(told, self.endpoint, quirks, mark)
        return body | {"model": self.model, "messages": shaped, "stream": self.stream}

    def _options(self) -> dict[str, Any]:
        options: dict[str, Any] = dict(_EMBEDDED_SAMPLING) if self.endpoint.embedded_model else {}
        if self.temperature is not None:
            options["temperature"] = self.temperature
        if self.max_tokens:
            # Not max_completion_tokens, which some servers ignore without a word.
            options["max_tokens"] = self._output_tokens(self.profile)
        if self.stream:
            options["stream_options"] = {"include_usage": True}
        if self.endpoint.preset is OPENROUTER:
            # Otherwise it cuts the middle out of a long prompt.
            options["plugins"] = [{"id": "context-compression", "enabled": False}]
        merged = options | self._extra_fields(self.provider.extra_body)
        if not self.stream:
            merged |= self._extra_fields(self.provider.summary_extra_body)
        return {name: value for name, value in merged.items() if value is not None}

    def _output_tokens(self, profile: Profile) -> int | None:
        thinking = 0 if self.stream else profile.thinking_tokens
        return profile.output_tokens(self.max_tokens and self.max_tokens + thinking)

    def _extra_fields(self, given: Mapping[str, Any]) -> dict[str, Any]:
        extra = dict(given)
        per_model = extra.pop("per_model", {})
        fields = per_model.get(self.model, {}) if isinstance(per_model, dict) else None
        if not isinstance(fields, dict):
            raise ProviderError(
                f'In {self.endpoint.names.extra}, "per_model" must look like '
                '{"model": {"field": "value"}}.'
            )
        return extra | fields

    def adapt(self, refusal: Refusal, messages: Sequence[ModelMessage]) -> None:
        """Learn from `refusal` so that the next `body()` differs, or raise a ProviderError."""
        if refusal.is_overflow:
            sent = shaping.with_results(messages, self.rounds)
            self._remember(self._after_overflow(refusal, prompt_tokens(sent)))
            raise self._too_long() from None
        error = refusal.explained(self.endpoint, self.model, messages)
        likely = [one for one, sign in _QUIRK_SIGNS.items() if re.search(sign, refusal.text, re.I)]
        if refusal.status in (400, 422) and not isinstance(error, UnknownModel):
            likely += _SUSPECTS
        for quirk in likely:
            profile = replace(self.profile, quirks=self.profile.quirks | {quirk})
            if replace(self, profile=profile).body(messages) != self.body(messages):
                if quirk in (Quirk.NO_TOOLS, Quirk.NO_PICTURES):
                    # Groq says this of one call that the model got wrong.
                    self.has_suspicion = "tool_use_failed" not in refusal.text
                    self.profile = profile
                else:
                    self._remember(profile)
                return
        raise error from None

    def note_answered(self) -> None:
        """Only an answer without them shows that they were what a request was refused for."""
        self._remember(self.profile)

    def note_spent_on_thinking(self) -> None:
        """Remember that reasoning used up the output limit, so that the next one is higher."""
        higher = (tokens for tokens in _THINKING_TOKENS if tokens > self.profile.thinking_tokens)
        self._remember(replace(self.profile, thinking_tokens=next(higher, _THINKING_TOKENS[-1])))

    def note_cut_prompt(self, read_tokens: int) -> PromptTooLong:
        """Remember that the server read only so much, and return the error that says so."""
        self._remember(self.profile.limited_to(read_tokens * 0.9))
        return self._too_long()

    def _after_overflow(self, refusal: Refusal, sent_tokens: int) -> Profile:
        window = refusal.window_tokens
        if not window:
            return self.profile.limited_to(sent_tokens / 2)
        profile = replace(self.profile, window_tokens=window)
        asked = self._output_tokens(self.profile)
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
            f"{self.endpoint.names.budget} or give the model a larger context window."
        )


def prompt_tokens(messages: Sequence[ModelMessage]) -> int:
    return sum(count_tokens(clean_text(as_text(message)["content"])) for message in messages)
