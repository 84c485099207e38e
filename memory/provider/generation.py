"""Writing a reply, as a stream of events."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from typing import Any

from memory.provider import transport
from memory.provider.answers import Answer
from memory.provider.calls import Call, prompt_tokens
from memory.provider.errors import PromptTooLong, ProviderError
from memory.provider.provider import Provider
from memory.provider.reasoning import ReasoningSplitter
from memory.provider.refusals import Refusal
from memory.provider.values import Delta, Finished, ModelMessage, Sent

#: Makes a prompt within a budget of so many tokens.
MakeMessages = Callable[[int], Awaitable[Sequence[ModelMessage]]]

_END = object()


async def generate(
    provider: Provider, make_messages: MakeMessages
) -> AsyncGenerator[Sent | Delta | Finished, None]:
    """Yield Sent, the reply's deltas and Finished, or raise a ProviderError after those so far.

    If the prompt overflows, `make_messages` is called once more, with a smaller budget; what it
    raises passes through. Cancelling or closing hangs up on the server.
    """
    call = await asyncio.to_thread(
        Call.prepare,
        provider,
        stream=True,
        max_tokens=provider.reply_tokens,
        temperature=provider.temperature,
    )
    due = asyncio.get_running_loop().time() + provider.reply_seconds
    messages = await make_messages(call.profile.budget_tokens)
    overflowed = False
    while True:
        body = call.body(messages)
        yield Sent(body["messages"])
        splitter = ReasoningSplitter()
        answer = Answer(call.endpoint, splitter)
        failure: Refusal | ProviderError | None = None
        try:
            async with aclosing(transport.post_chat(call.endpoint, body)) as events:
                while (event := await _next_event(events, due, provider)) is not _END:
                    for delta in answer.read(event):
                        yield delta
            answer.require_finished()
        except (Refusal, ProviderError) as error:
            failure = error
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
    call: Call, failure: Refusal | ProviderError, answer: Answer, messages: Sequence[ModelMessage]
) -> None:
    """Ready `call` for another try, or raise. A reply that has begun is never started again."""
    if isinstance(failure, ProviderError):
        raise failure
    if answer.characters:
        raise failure.explained(call.endpoint, call.model, messages)
    call.adapt(failure, messages)


async def _next_event(
    events: AsyncGenerator[object, None], due: float, provider: Provider
) -> object:
    # A timeout that stayed open across a yield would cancel the caller's own code.
    try:
        async with asyncio.timeout_at(due):
            return await anext(events, _END)
    except TimeoutError:
        raise ProviderError(
            f"The model did not finish within {provider.reply_seconds:g} seconds. "
            "Try again, or raise LONGTHREAD_REPLY_SECONDS."
        ) from None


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
