"""The models that the provider offers, and which of them to call."""

from contextlib import suppress
from typing import Any

from django.core.cache import cache

from memory.provider import transport
from memory.provider.endpoint import Endpoint
from memory.provider.errors import ProviderError
from memory.provider.profiles import LEARNED_SECONDS
from memory.provider.provider import Provider
from memory.provider.refusals import Refusal
from memory.text import clean_text

_LISTING_SECONDS = 8
_CACHED_SECONDS = 60
_NAMES_SHOWN = 5


def list_models(provider: Provider) -> list[str]:
    cache_key = provider.cache_key
    names: list[str] | None = cache.get(cache_key("models"))
    if names is None:
        windows = _fetch_windows(provider.endpoint())
        names = sorted(windows)
        cache.set(cache_key("models"), names, _CACHED_SECONDS)
        cache.set(cache_key("windows"), windows, LEARNED_SECONDS)
        cache.set(cache_key("only model"), names[0] if len(names) == 1 else "", LEARNED_SECONDS)
    return names


def name_model(provider: Provider) -> str:
    """Return the provider's model, or else the server's only one."""
    if provider.address_file:
        return provider.endpoint().embedded_model
    if provider.model:
        return provider.model
    names = list_models(provider)
    if not names:
        raise ProviderError("The provider lists no models. Load one, or set LONGTHREAD_MODEL.")
    if len(names) > 1:
        raise ProviderError(
            f"The provider offers {len(names)} models. Set LONGTHREAD_MODEL to one of them, such "
            f"as {', '.join(names[:_NAMES_SHOWN])}."
        )
    return names[0]


def choose_model(provider: Provider) -> str:
    """Return the model to call, having asked the server for its window once in a while."""
    model = name_model(provider)
    if cache.add(provider.cache_key("windows"), {}, LEARNED_SECONDS):
        # A server need not list its models in order to answer.
        with suppress(ProviderError):
            list_models(provider)
    return model


def _fetch_windows(endpoint: Endpoint) -> dict[str, int | None]:
    try:
        listing = transport.run_blocking(transport.get_models(endpoint), _LISTING_SECONDS)
    except Refusal as refusal:
        raise refusal.explained(endpoint) from None
    except TimeoutError:
        raise ProviderError(
            f"The server at {endpoint.address} did not list its models in {_LISTING_SECONDS} "
            "seconds. Check OPENAI_BASE_URL, or set LONGTHREAD_MODEL."
        ) from None
    # Ollama lists null when it has no models.
    entries = (listing.get("data", listing) or []) if isinstance(listing, dict) else listing
    if not isinstance(entries, list):
        raise transport.not_an_api(endpoint)
    return {
        endpoint.embedded_model or clean_text(entry["id"]): _window_tokens(entry)
        for entry in entries
        if isinstance(entry, dict) and isinstance(entry.get("id"), str)
    }


def _window_tokens(entry: dict[str, Any]) -> int | None:
    meta = entry.get("meta")
    stated = [
        meta.get("n_ctx") if isinstance(meta, dict) else None,  # llama.cpp
        entry.get("max_model_len"),  # vLLM
        entry.get("context_length"),  # OpenRouter
    ]
    return next((tokens for tokens in stated if isinstance(tokens, int) and tokens > 0), None)
