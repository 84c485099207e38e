"""Finding out whether a provider works."""

import time
from dataclasses import dataclass, replace

from memory.provider import learned
from memory.provider.catalog import list_models
from memory.provider.completions import complete
from memory.provider.errors import ProviderError
from memory.provider.provider import Provider

_ANSWER_TOKENS = 16
_SECONDS = 90


@dataclass(frozen=True)
class Trial:
    models: list[str]
    #: The one that was asked, and how long it took.
    model: str
    seconds: float


def try_provider(provider: Provider) -> Trial:
    """List its models afresh and make one tiny call, or raise a ProviderError with the cause."""
    learned.forget(provider)
    try:
        models = list_models(provider)
    except ProviderError:
        # A server need not list its models in order to answer.
        if not provider.model:
            raise
        models = [provider.model]
    if not models:
        raise ProviderError("The provider lists no models that can chat. Load one, or name one.")
    model = provider.model or first_listed(provider.preset.reply_models, models) or models[0]
    began = time.monotonic()
    complete(
        replace(provider, model=model, summary_seconds=_SECONDS, one_at_a_time=False),
        [{"role": "user", "content": "Say OK."}],
        max_tokens=_ANSWER_TOKENS,
    )
    return Trial(models, model, time.monotonic() - began)


def first_listed(wanted: tuple[str, ...], models: list[str]) -> str:
    return next((name for name in wanted if name in models), "")
