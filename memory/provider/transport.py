"""HTTP through the openai SDK, which is imported on first use because it is slow to load.

Answers are read as plain JSON: the SDK's typed chunks cost a quarter more CPU, and promise a
shape that compatible servers don't keep to.
"""

import asyncio
import json
import threading
from collections.abc import AsyncGenerator, Coroutine, Iterator
from contextlib import aclosing, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from memory.provider.endpoint import EMBEDDED_IS_DOWN, Endpoint
from memory.provider.errors import ProviderError
from memory.provider.refusals import Refusal

if TYPE_CHECKING:
    from openai import AsyncOpenAI

_CONNECT_SECONDS = 10
_Result = TypeVar("_Result")

# A connection pool belongs to the event loop that first uses it.
_clients: dict[tuple[asyncio.AbstractEventLoop, Endpoint], "AsyncOpenAI"] = {}
_clients_lock = threading.Lock()
_loop_lock = threading.Lock()


def not_an_api(endpoint: Endpoint) -> ProviderError:
    return ProviderError(
        f"The server at {endpoint.address} did not answer as an OpenAI-compatible API does. "
        "Check OPENAI_BASE_URL, which usually ends in /v1."
    )


def broke_off() -> ProviderError:
    return ProviderError("The provider's answer broke off before it was finished. Try again.")


async def get_models(endpoint: Endpoint) -> object:
    client = await _client(endpoint)
    with _translated_errors(endpoint):
        return await client.get("/models", cast_to=object)


async def post_chat(endpoint: Endpoint, body: dict[str, Any]) -> AsyncGenerator[object, None]:
    """Yield each event of a streamed answer, or the one body of an unstreamed answer.

    Either is accepted, whichever was asked for. Closing the generator hangs up.
    """
    client = await _client(endpoint)
    import httpx2
    import openai

    with _translated_errors(endpoint):
        response = await client.post(
            "/chat/completions", body=body, cast_to=httpx2.Response, stream=True
        )
        async with aclosing(response):
            kind = response.headers.get("content-type", "")
            try:
                if "event-stream" in kind or (body.get("stream") and "json" not in kind):
                    stream = openai.AsyncStream(cast_to=object, response=response, client=client)
                    async with stream:
                        while True:
                            yield await anext(stream)
                else:
                    yield json.loads(await response.aread())
            except StopAsyncIteration:
                return
            except (openai.APIConnectionError, httpx2.RequestError):
                raise broke_off() from None
            except ValueError:
                raise (broke_off() if "event-stream" in kind else not_an_api(endpoint)) from None


def run_blocking(call: Coroutine[Any, Any, _Result], seconds: float) -> _Result:
    """Wait for `call` from any thread, or hang up and raise TimeoutError after `seconds`.

    A blocking client can only limit each read, which a server that trickles bytes outlasts.
    """
    # Before the clock starts: on a busy machine this takes seconds, which aren't the server's.
    import openai  # noqa: F401

    with _loop_lock:
        loop = _background_loop()
    future = asyncio.run_coroutine_threadsafe(call, loop)
    try:
        return future.result(seconds)
    finally:
        future.cancel()


@cache
def _background_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="provider", daemon=True).start()
    return loop


@contextmanager
def _translated_errors(endpoint: Endpoint) -> Iterator[None]:
    import openai

    # The SDK's exceptions quote the provider, so none is left as a cause for a log to print.
    try:
        yield
    except openai.APIStatusError as error:
        retry_after = error.response.headers.get("retry-after", "")
        raise Refusal(error.status_code, error.body, retry_after) from None
    except openai.APIConnectionError:
        if endpoint.embedded_model:
            raise ProviderError(EMBEDDED_IS_DOWN) from None
        raise ProviderError(
            f"No answer came from {endpoint.address}. Check that the server is running and that "
            "OPENAI_BASE_URL is right."
        ) from None
    except openai.APIError as error:
        raise Refusal(None, error.body) from None
    except json.JSONDecodeError:
        raise not_an_api(endpoint) from None


async def _client(endpoint: Endpoint) -> "AsyncOpenAI":
    loop = asyncio.get_running_loop()
    return _clients.get((loop, endpoint)) or await asyncio.to_thread(_add_client, loop, endpoint)


def _add_client(loop: asyncio.AbstractEventLoop, endpoint: Endpoint) -> "AsyncOpenAI":
    with _clients_lock:
        for key in [key for key in _clients if key[0].is_closed()]:
            del _clients[key]
        if (loop, endpoint) not in _clients:
            _clients[loop, endpoint] = _new_client(endpoint)
        return _clients[loop, endpoint]


def _new_client(endpoint: Endpoint) -> "AsyncOpenAI":
    import httpx2
    import openai

    return openai.AsyncOpenAI(
        base_url=endpoint.base_url,
        # The SDK insists on a key even for a server that takes none.
        api_key=endpoint.api_key or "none",
        # The person retries a reply, the worker a summary, and each has a total deadline.
        max_retries=0,
        timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
        http_client=openai.DefaultAsyncHttpxClient(
            auth=endpoint.login,
            # A proxy set in the environment can't reach the built-in model, and must not see it.
            trust_env=not endpoint.embedded_model,
        ),
    )
