"""What slow summaries cost a person, and how quickly a backlog of them clears."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

from django.conf import settings

from benchmarks.speed.author import Author
from benchmarks.speed.figures import Figure, duration, ratio
from benchmarks.speed.histories import catch_up, copied_chat, new_person, write_turns
from benchmarks.speed.provider import Provider
from benchmarks.speed.site import Person, is_indexed, serving, wait_until, worker_is_idle
from benchmarks.speed.tabs import Tab
from memory.correcting import rebuild_history
from memory.grid import FAN_OUT
from memory.models import Failure, History, Segment

_SLOW_SECONDS = 3
_ROUNDS = 12
_BACKLOG_HISTORIES = 20
#: With the default window, a chat of this length has exactly one summary.
_SHORT_TURNS = 2 * FAN_OUT


def first_token(provider: Provider) -> Iterator[Figure]:
    """Each round is eight turns, so that the chat's own next summary is among those that run."""
    owner, author = new_person(), Author("first token")
    chat = copied_chat(owner, 13 * FAN_OUT - 1)
    calls = settings.LONGTHREAD_SUMMARY_CALLS
    others = [copied_chat(owner, _SHORT_TURNS).history for _ in range(calls - 1)]
    catch_up()
    provider.pace(tokens=20, per_second=1_000, summary_seconds=_SLOW_SECONDS)
    quiet, busy = [], []
    path = chat.get_absolute_url()
    with serving() as site, (person := Person(site, owner)).listen(path) as socket:
        tab = Tab(person, path, socket)

        def wait_for_token() -> float:
            wait_until(is_indexed)
            timing = tab.ask(author.message())
            return timing.first_token_at - timing.sent_at

        for _ in range(_ROUNDS):
            asked = provider.summaries.value + calls
            wait_for_token()
            for history in others:
                rebuild_history(history)
            wait_until(lambda: provider.summaries.value >= asked)  # noqa: B023
            for _ in range(4):
                seconds = wait_for_token()
                if time.monotonic() < provider.summary_asked_at.value + _SLOW_SECONDS:
                    busy.append(seconds)
            for _ in range(3):
                wait_until(worker_is_idle)
                quiet.append(wait_for_token())
    yield ratio("First token while summaries take 3 s, against none running", quiet, busy, 1.1)


def backlog(provider: Provider) -> Iterator[Figure]:
    histories = [copied_chat(new_person(), 1).history for _ in range(_BACKLOG_HISTORIES)]
    for history in histories:
        write_turns(history, _SHORT_TURNS - 1, Author(history.pk))
    catch_up()
    provider.pace(summary_seconds=1)
    seconds: dict[int, list[float]] = {1: [], 4: []}
    for calls in (1, 4, 4, 1):
        seconds[calls].append(_clear(provider, histories, calls))
    one, four = map(mean, seconds.values())
    yield Figure(
        "A backlog of 1 s summaries, 4 calls at a time against 1: speed",
        f"{duration(four)} against {duration(one)}",
        one / four,
        at_least=3,
    )


def _clear(provider: Provider, histories: list[History], calls: int) -> float:
    """Return the time from the first request to the last summary's being stored."""
    for history in histories:
        rebuild_history(history)
    before = provider.summaries.value
    with ThreadPoolExecutor() as threads:
        worker = threads.submit(
            catch_up, LONGTHREAD_SUMMARIZER="model", LONGTHREAD_SUMMARY_CALLS=str(calls)
        )
        wait_until(lambda: provider.summaries.value > before)
        began = time.monotonic()
        wait_until(lambda: Failure.objects.exists() or not Segment.objects.filter(stale=True))
        seconds = time.monotonic() - began
        worker.result()
    if Failure.objects.exists() or provider.summaries.value - before != len(histories):
        raise RuntimeError("Each history should have had exactly one summary, and a usable one.")
    return seconds
