"""What has been learned of each model: the size of its window, and what it refuses."""

from dataclasses import dataclass, replace
from enum import StrEnum

from django.core.cache import cache

from memory.provider.provider import Provider

#: Learning again costs one refused request, and notices a server that has been reconfigured.
LEARNED_SECONDS = 3600

# A model's own tokenizer and template may count more than we do.
_TOKENIZER_MARGIN = 0.9
_REPLY_ROOM_TOKENS = 4096
_SMALLEST_BUDGET_TOKENS = 256


class Quirk(StrEnum):
    ALTERNATING_ROLES = "alternating roles"
    NO_SYSTEM_ROLE = "no system role"
    NO_MAX_TOKENS = "no max_tokens"
    NO_TEMPERATURE = "no temperature"
    NO_STREAM_OPTIONS = "no stream_options"
    NO_SCHEMA = "no schema"
    NO_PARTS = "no content parts"


@dataclass(frozen=True)
class Profile:
    quirks: frozenset[Quirk] = frozenset()
    #: What the prompt and the answer may take together, in the model's own tokens.
    window_tokens: int | None = None
    #: The largest prompt worth trying since an overflow, in our tokens.
    ceiling_tokens: int | None = None
    #: The provider's own limits, which are not learned.
    context_tokens: int = 0
    reply_tokens: int | None = None

    @property
    def budget_tokens(self) -> int:
        limits = [self.context_tokens]
        if self.window_tokens:
            room = self.window_tokens - self._reply_room(self.window_tokens)
            limits.append(int(room * _TOKENIZER_MARGIN))
        if self.ceiling_tokens:
            limits.append(self.ceiling_tokens)
        return min(limits)

    def output_tokens(self, wanted: int | None) -> int | None:
        """Return `wanted`, cut to what a full prompt leaves: some servers count both."""
        if not (wanted and self.window_tokens):
            return wanted
        left = self.window_tokens - int(self.context_tokens / _TOKENIZER_MARGIN)
        return min(wanted, max(left, self._reply_room(self.window_tokens)))

    def limited_to(self, tokens: float) -> "Profile":
        ceiling = max(int(tokens), _SMALLEST_BUDGET_TOKENS)
        return replace(self, ceiling_tokens=min(ceiling, self.budget_tokens))

    def _reply_room(self, window_tokens: int) -> int:
        wanted = min(self.reply_tokens or 0, window_tokens // 2)
        return max(wanted, min(window_tokens // 4, _REPLY_ROOM_TOKENS))


def load_profile(provider: Provider, model: str) -> Profile:
    profile: Profile = cache.get(provider.cache_key("profile", model), Profile())
    listed_window = cache.get(provider.cache_key("windows"), {}).get(model)
    return replace(
        profile,
        window_tokens=profile.window_tokens or listed_window,
        context_tokens=provider.context_tokens,
        reply_tokens=provider.reply_tokens,
    )


def save_profile(provider: Provider, model: str, profile: Profile) -> None:
    cache.set(provider.cache_key("profile", model), profile, LEARNED_SECONDS)


def budget_tokens(provider: Provider) -> int:
    named = "" if provider.address_file else provider.model
    model = named or cache.get(provider.cache_key("only model"), "")
    return load_profile(provider, model).budget_tokens
