"""The provider that the settings describe, and calls to it. Nothing else here reads settings."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

from django.conf import settings

from memory.provider import catalog, completions, profiles
from memory.provider.generation import MakeMessages, generate
from memory.provider.provider import Provider
from memory.provider.values import Completion, Delta, Finished, ModelMessage, Sent

_EMBEDDED_REPLY_TOKENS = 1024


def configured_provider(model: str = "") -> Provider:
    """Return it with `model`, or else its model for replies. The built-in one has only its own."""
    embedded = settings.LONGTHREAD_EMBEDDED
    return Provider(
        base_url=settings.OPENAI_BASE_URL,
        api_key=settings.OPENAI_API_KEY,
        model=settings.LONGTHREAD_EMBEDDED_MODEL
        if embedded
        else model or settings.LONGTHREAD_MODEL,
        context_tokens=settings.LONGTHREAD_CONTEXT_TOKENS,
        reply_tokens=settings.LONGTHREAD_REPLY_TOKENS
        or (_EMBEDDED_REPLY_TOKENS if embedded else None),
        temperature=settings.LONGTHREAD_TEMPERATURE,
        reply_seconds=settings.LONGTHREAD_REPLY_SECONDS,
        summary_seconds=settings.LONGTHREAD_SUMMARY_SECONDS,
        extra_body=settings.LONGTHREAD_EXTRA_BODY,
        address_file=settings.LONGTHREAD_DATA_DIR / "embedded.json" if embedded else None,
    )


def list_models() -> list[str]:
    """Return the provider's models by name, at most a minute out of date."""
    return catalog.list_models(configured_provider())


def default_model() -> str:
    """Return the model for replies: the one that is set, or else the server's only one."""
    return catalog.name_model(configured_provider())


def budget_tokens(model: str = "") -> int:
    """Return the most tokens that a prompt for `model` may have. Makes no network call."""
    return profiles.budget_tokens(configured_provider(model))


def summary_budget_tokens() -> int:
    return budget_tokens(settings.LONGTHREAD_SUMMARY_MODEL)


def complete(
    messages: Sequence[ModelMessage],
    *,
    model: str = "",
    max_tokens: int | None = None,
    schema: dict[str, Any] | None = None,
) -> Completion:
    """Return a whole answer of the summary model, or of `model`. See `completions.complete`."""
    provider = configured_provider(model or settings.LONGTHREAD_SUMMARY_MODEL)
    return completions.complete(provider, messages, max_tokens=max_tokens, schema=schema)


async def stream_reply(
    make_messages: MakeMessages, *, model: str = ""
) -> AsyncGenerator[Delta | Finished, None]:
    """Yield a reply's deltas and then Finished. See `generate`."""
    async with aclosing(generate(configured_provider(model), make_messages)) as events:
        async for event in events:
            if not isinstance(event, Sent):
                yield event
