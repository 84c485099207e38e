"""Calls to the models that the environment and Settings have chosen, for any caller."""

from collections.abc import AsyncGenerator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from channels.db import database_sync_to_async
from django.core.exceptions import SynchronousOnlyOperation
from django.db import connections

from memory.provider import catalog, completions, profiles
from memory.provider.choices import configured_provider, summary_provider
from memory.provider.generation import MakeMessages, generate
from memory.provider.spending import charge_background
from memory.provider.values import Completion, Delta, Finished, ModelMessage

_P = ParamSpec("_P")
_R = TypeVar("_R")


def _also_from_coroutines(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Programs call these where Django allows no query, as in `stream_reply`'s `make_messages`."""

    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        try:
            return function(*args, **kwargs)
        except SynchronousOnlyOperation:
            with ThreadPoolExecutor(1) as thread:
                result = thread.submit(function, *args, **kwargs)
                thread.submit(connections.close_all)
                return result.result()

    return call


@_also_from_coroutines
def list_models() -> list[str]:
    """Return the default provider's models for chat, at most a minute out of date."""
    provider = configured_provider()
    return list(map(provider.reference, catalog.list_models(provider)))


@_also_from_coroutines
def default_model() -> str:
    """Return the model for replies: the one that is set, or else the server's only one."""
    provider = configured_provider()
    return provider.reference(catalog.name_model(provider))


@_also_from_coroutines
def budget_tokens(model: str = "") -> int:
    """Return the most tokens that a prompt for `model` may have. Asks no provider."""
    return profiles.budget_tokens(configured_provider(model))


@_also_from_coroutines
def summary_budget_tokens() -> int:
    return profiles.budget_tokens(summary_provider())


@_also_from_coroutines
def complete(
    messages: Sequence[ModelMessage],
    *,
    model: str = "",
    max_tokens: int | None = None,
    schema: dict[str, Any] | None = None,
) -> Completion:
    """Return a whole answer of the summary model, or of `model`. See `completions.complete`."""
    provider = configured_provider(model) if model else summary_provider()
    answer = completions.complete(provider, messages, max_tokens=max_tokens, schema=schema)
    charge_background(provider, answer)
    return answer


async def stream_reply(
    make_messages: MakeMessages, *, model: str = ""
) -> AsyncGenerator[Delta | Finished, None]:
    """Yield a reply's deltas and then Finished. See `generate`."""
    provider = await database_sync_to_async(configured_provider, thread_sensitive=False)(model)
    async with aclosing(generate(provider, make_messages)) as events:
        async for event in events:
            if isinstance(event, Delta | Finished):
                yield event
