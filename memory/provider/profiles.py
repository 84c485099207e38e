"""What has been learned of each model: the size of its window, and what it refuses."""

import hashlib
from dataclasses import dataclass, replace
from enum import StrEnum

from django.conf import settings
from django.core.cache import cache

#: Learning again costs one refused request, and notices a server that has been reconfigured.
LEARNED_SECONDS = 3600

# A model's own tokenizer and template may count more than we do.
_TOKENIZER_MARGIN = 0.9
_REPLY_ROOM_TOKENS = 4096
_EMBEDDED_REPLY_TOKENS = 1024
_SMALLEST_BUDGET_TOKENS = 256


class Quirk(StrEnum):
    ALTERNATING_ROLES = "alternating roles"
    NO_SYSTEM_ROLE = "no system role"
    NO_MAX_TOKENS = "no max_tokens"
    NO_TEMPERATURE = "no temperature"
    NO_STREAM_OPTIONS = "no stream_options"
    NO_SCHEMA = "no schema"


@dataclass(frozen=True)
class Profile:
    quirks: frozenset[Quirk] = frozenset()
    #: What the prompt and the answer may take together, in the model's own tokens.
    window_tokens: int | None = None
    #: The largest prompt worth trying since an overflow, in our tokens.
    ceiling_tokens: int | None = None

    @property
    def budget_tokens(self) -> int:
        limits: list[int] = [settings.LONGTHREAD_CONTEXT_TOKENS]
        if self.window_tokens:
            room = self.window_tokens - _reply_room(self.window_tokens)
            limits.append(int(room * _TOKENIZER_MARGIN))
        if self.ceiling_tokens:
            limits.append(self.ceiling_tokens)
        return min(limits)

    def output_tokens(self, wanted: int | None) -> int | None:
        """Return `wanted`, cut to what a full prompt leaves: some servers count both."""
        if not (wanted and self.window_tokens):
            return wanted
        left = self.window_tokens - int(settings.LONGTHREAD_CONTEXT_TOKENS / _TOKENIZER_MARGIN)
        return min(wanted, max(left, _reply_room(self.window_tokens)))

    def limited_to(self, tokens: float) -> "Profile":
        ceiling = max(int(tokens), _SMALLEST_BUDGET_TOKENS)
        return replace(self, ceiling_tokens=min(ceiling, self.budget_tokens))


def reply_tokens() -> int | None:
    """Return the most that a reply may take, or None to leave it to the server."""
    default = _EMBEDDED_REPLY_TOKENS if settings.LONGTHREAD_EMBEDDED else None
    return settings.LONGTHREAD_REPLY_TOKENS or default


def _reply_room(window_tokens: int) -> int:
    wanted = min(reply_tokens() or 0, window_tokens // 2)
    return max(wanted, min(window_tokens // 4, _REPLY_ROOM_TOKENS))


def cache_key(*names: str) -> str:
    """Return a key that holds for the configured server only."""
    embedded = settings.LONGTHREAD_EMBEDDED and settings.LONGTHREAD_EMBEDDED_MODEL
    identity = repr((embedded or settings.OPENAI_BASE_URL, names))
    return f"provider:{hashlib.sha256(identity.encode()).hexdigest()}"


def load_profile(model: str) -> Profile:
    profile: Profile = cache.get(cache_key("profile", model), Profile())
    listed_window = cache.get(cache_key("windows"), {}).get(model)
    return replace(profile, window_tokens=profile.window_tokens or listed_window)


def save_profile(model: str, profile: Profile) -> None:
    cache.set(cache_key("profile", model), profile, LEARNED_SECONDS)


def budget_tokens(model: str = "") -> int:
    """Return the most tokens that a prompt for `model` may have. Makes no network call."""
    named = "" if settings.LONGTHREAD_EMBEDDED else model or settings.LONGTHREAD_MODEL
    return load_profile(named or cache.get(cache_key("only model"), "")).budget_tokens


def summary_budget_tokens() -> int:
    return budget_tokens(settings.LONGTHREAD_SUMMARY_MODEL)
