"""The longest that someone else's write waits, while a great deal is deleted or summarized."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from benchmarks.speed.figures import Figure, duration, seconds_for
from benchmarks.speed.histories import catch_up, copied_chat, new_person
from benchmarks.speed.provider import Provider
from chat.accounts.deletion import delete_account
from memory.locking import changing_scope
from memory.log import append_turn, scope_of
from memory.values import Message


def waits(provider: Provider) -> Iterator[Figure]:
    leaver = copied_chat(new_person(), 100_000).owner
    yield _longest_wait("Deleting an account of 100,000 turns", lambda: delete_account(leaver))
    history = copied_chat(new_person(), 1).history
    for turn in range(16):
        text = " ".join(f"The order for room {at} is ZQ-{turn}{at:05}." for at in range(7_000))
        append_turn(history, [Message("user", text if turn < 8 else "Go on.")])
    yield _longest_wait("Summarizing and indexing turns of 250 kB", catch_up)


def _longest_wait(measure: str, work: Callable[[], object]) -> Figure:
    scope_id = scope_of(new_person()).pk

    def write() -> None:
        with changing_scope(scope_id):
            pass

    def run() -> float:
        try:
            return seconds_for(work)
        finally:
            connection.close()

    waited = [0.0]
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(run)
        while not job.done():
            waited.append(seconds_for(write))
            time.sleep(0.05)
    readings = f"over {duration(job.result())}"
    return Figure(f"{measure}: the longest wait", readings, max(waited) * 1000, "ms", 1000)
