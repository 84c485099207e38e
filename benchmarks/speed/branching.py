"""Branching a chat of 10,000 turns."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from django.db import connection

from benchmarks.speed.figures import Figure, duration, ratio, seconds_for
from benchmarks.speed.histories import catch_up, copied_chat, new_person
from benchmarks.speed.provider import Provider
from chat.conversations.branches import branch
from chat.models import Conversation


def branching(provider: Provider) -> Iterator[Figure]:
    short, long = (copied_chat(new_person(), turns) for turns in (100, 10_000))
    catch_up()
    began: list[float] = []
    held: list[float] = []

    def end() -> None:
        held.append(time.perf_counter() - began.pop())

    def note_lock(execute: Callable[..., Any], *query: Any) -> Any:
        if connection.in_atomic_block and not began:
            began.append(time.perf_counter())
            connection.on_commit(end)
        return execute(*query)

    def time_one(chat: Conversation, key: int) -> float:
        return seconds_for(lambda: branch(chat, chat.history.turns.latest("number"), 2, str(key)))

    with connection.execute_wrapper(note_lock):
        times = [[time_one(chat, key) for key in range(3)] for chat in (short, long)]
    yield ratio("Branching at turn 10,000, against turn 100", times[0], times[1], None)
    yield Figure("Its longest hold of the lock", duration(max(held)), max(held) * 1000, "ms", 1000)
    before = provider.summaries.value
    catch_up(LONGTHREAD_SUMMARIZER="model")
    if provider.summaries.value != before:
        raise RuntimeError("A branch should need no summary of its own.")
