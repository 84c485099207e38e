"""Ollama's window. It drops what doesn't fit without a word, and only its own API has the size."""

from urllib.parse import urljoin

from memory.provider import transport
from memory.provider.endpoint import Endpoint
from memory.provider.errors import ProviderError
from memory.provider.refusals import Refusal

#: Its default on most machines.
SMALLEST_WINDOW_TOKENS = 4096
_LOADING_SECONDS = 120


def window_tokens(endpoint: Endpoint, model: str) -> int | None:
    """Return the window that `model` runs with, or None if Ollama doesn't say."""
    try:
        return transport.run_blocking(_ask(endpoint, model), _LOADING_SECONDS)
    except (Refusal, ProviderError, TimeoutError):
        return None


async def _ask(endpoint: Endpoint, model: str) -> int | None:
    if window := await _loaded_window(endpoint, model):
        return window
    # With no prompt this only loads the model, which the call to come would wait for anyway.
    body = {"model": model, "stream": False}
    await transport.fetch(endpoint, urljoin(endpoint.base_url, "api/generate"), body)
    return await _loaded_window(endpoint, model)


async def _loaded_window(endpoint: Endpoint, model: str) -> int | None:
    loaded = await transport.fetch(endpoint, urljoin(endpoint.base_url, "api/ps"))
    models = loaded.get("models") if isinstance(loaded, dict) else None
    for entry in models if isinstance(models, list) else []:
        match entry:
            case {"name": name, "context_length": int(tokens)} if tokens > 0:
                if name in (model, f"{model}:latest"):
                    return tokens
    return None
