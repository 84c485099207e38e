"""Streaming a reply."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any

from django.conf import settings

from memory.provider import transport
from memory.provider.answers import Answer
from memory.provider.calls import Call, prompt_tokens
from memory.provider.errors import PromptTooLong, ProviderError
from memory.provider.profiles import reply_tokens
from memory.provider.reasoning import ReasoningSplitter
from memory.provider.refusals import Refusal
from memory.provider.values import Delta, Finished
from memory.values import PromptMessage

_END = object()


async def stream_reply(
    make_messages: Callable[[int], Awaitable[list[PromptMessage]]], *, model: str = ""
) -> AsyncGenerator[Delta | Finished, None]:
    """Yield a reply's deltas and then Finished, or raise a ProviderError after those so far.

    `make_messages` is given the prompt's budget in tokens, and once more a smaller one if the
    prompt overflows; what it raises passes through. Cancelling or closing hangs up on the server.
    """
    call = await asyncio.to_thread(
        Call.prepare,
        model,
        stream=True,
        max_tokens=reply_tokens(),
        temperature=settings.LONGTHREAD_TEMPERATURE,
    )
    due = asyncio.get_running_loop().time() + settings.LONGTHREAD_REPLY_SECONDS
    messages = await make_messages(call.profile.budget_tokens)
    overflowed = False
    while True:
        body = call.body(messages)
        splitter = ReasoningSplitter()
        answer = Answer(call.endpoint, splitter)
        failure: Refusal | ProviderError | None = None
        deadline = _Deadline(due)
        try:
            async with aclosing(transport.post_chat(call.endpoint, body)) as events:
                while (event := await deadline.next_event(events)) is not _END:
                    for delta in answer.read(event):
                        yield delta
            answer.require_finished()
        except (Refusal, ProviderError) as error:
            failure = error
        finally:
            deadline.close()
        for delta in splitter.flush():
            yield delta
        # After the finish reason, only the token counts can have been lost.
        if failure is None or answer.finish_reason:
            yield await _finished(answer, body)
            return
        try:
            await asyncio.to_thread(_recover, call, failure, answer, messages)
        except PromptTooLong:
            if overflowed:
                raise
            overflowed = True
            messages = await make_messages(call.profile.budget_tokens)


def _recover(
    call: Call, failure: Refusal | ProviderError, answer: Answer, messages: list[PromptMessage]
) -> None:
    """Ready `call` for another try, or raise. A reply that has begun is never started again."""
    if isinstance(failure, ProviderError):
        raise failure
    if answer.characters:
        raise failure.explained(call.endpoint, call.model, messages)
    call.adapt(failure, messages)


class _Deadline:
    """Limits every wait for an event with one timer, as a timer for each token would be costly."""

    def __init__(self, moment: float) -> None:
        self._passed = False
        self._wait: asyncio.Timeout | None = None
        self._timer = asyncio.get_running_loop().call_at(moment, self._pass)

    def close(self) -> None:
        self._timer.cancel()

    async def next_event(self, events: AsyncGenerator[object, None]) -> object:
        # A timeout that stayed open across a yield would cancel the caller's own code.
        try:
            async with asyncio.timeout(0 if self._passed else None) as self._wait:
                return await anext(events, _END)
        except TimeoutError:
            raise ProviderError(
                f"The model did not finish within {settings.LONGTHREAD_REPLY_SECONDS:g} seconds. "
                "Try again, or raise LONGTHREAD_REPLY_SECONDS."
            ) from None
        finally:
            self._wait = None

    def _pass(self) -> None:
        self._passed = True
        if self._wait:
            self._wait.reschedule(self._timer.when())


async def _finished(answer: Answer, body: dict[str, Any]) -> Finished:
    warning = ""
    if answer.prompt_tokens:
        sent_tokens = await asyncio.to_thread(prompt_tokens, body["messages"])
        if answer.lost_part_of(sent_tokens):
            warning = (
                f"The server read only {answer.prompt_tokens:,} of about {sent_tokens:,} tokens, "
                "so the model may have missed earlier turns. Give it a larger context window "
                "(OLLAMA_CONTEXT_LENGTH for Ollama), or lower LONGTHREAD_CONTEXT_TOKENS."
            )
    return Finished(
        model=body["model"],
        finish_reason=answer.finish_reason,
        prompt_tokens=answer.prompt_tokens,
        completion_tokens=answer.completion_tokens,
        messages=body["messages"],
        warning=warning,
    )
