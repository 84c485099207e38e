"""A hundred people who press Enter at the same moment."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPConnection
from statistics import median
from threading import Barrier
from typing import TypeVar
from urllib.parse import urlsplit

from benchmarks.speed.author import Author
from benchmarks.speed.figures import Figure, ratio
from benchmarks.speed.histories import catch_up, copied_chat, new_person
from benchmarks.speed.provider import Provider, reply_to
from benchmarks.speed.site import Person, Site, serving, wait_until, worker_is_idle
from benchmarks.speed.tabs import Tab, Timing, start_chat
from chat.models import Conversation, Reply

_PEOPLE = 100
_TOKENS = 500
_TOKENS_PER_SECOND = 50
_ROUNDS = 2

_Result = TypeVar("_Result")


def crowd(provider: Provider) -> Iterator[Figure]:
    old_chats = [copied_chat(new_person(), 100) for _ in range(_PEOPLE)]
    catch_up()
    with serving() as site:
        begun: list[list[Conversation]] = []

        def in_new_chats(messages: list[str]) -> list[Timing]:
            timings, chats = _start_chats(site, messages)
            begun.append(chats)
            return timings

        provider.pace(tokens=_TOKENS)
        _go_on(site, [copied_chat(new_person(), 100)], [Author("warming").message()])
        provider.pace(tokens=_TOKENS, per_second=_TOKENS_PER_SECOND, summary_seconds=1)
        yield from _compare(provider, "new chats", in_new_chats)
        yield from _compare(provider, "short chats", lambda said: _go_on(site, begun.pop(), said))
        yield from _compare(provider, "chats of 100 turns", partial(_go_on, site, old_chats))


def _compare(
    provider: Provider, kind: str, through_site: Callable[[list[str]], list[Timing]]
) -> Iterator[Figure]:
    alone, slowest, middle, stored, first_tokens = [], [], [], [], []
    for number in range(_ROUNDS):
        messages = [Author(f"{kind} {number} {one}").message() for one in range(_PEOPLE)]
        alone.append(max(_together([partial(_ask_provider, provider, one) for one in messages])))
        timings = through_site(messages)
        began = min(timing.sent_at for timing in timings)
        stored.append(max(timing.whole_at for timing in timings) - began)
        slowest.append(max(timing.last_token_at for timing in timings) - began)
        middle.append(median(timing.last_token_at for timing in timings) - began)
        first_tokens.append(median(timing.first_shown_at for timing in timings) - began)
    measure = f"100 people at once in {kind}, against the provider alone: the last token of all"
    yield ratio(measure, alone, slowest, 1.25)
    yield ratio("The same: the median person’s last token", alone, middle, None)
    yield ratio("The same: every reply stored, and fetched by its tab", alone, stored, None)
    yield Figure(
        "The same: the median first token on the page", "", median(first_tokens) * 1000, "ms"
    )


def _start_chats(site: Site, messages: list[str]) -> tuple[list[Timing], list[Conversation]]:
    users = [new_person() for _ in messages]
    pairs = zip(users, messages, strict=True)
    timings = _together([partial(start_chat, Person(site, user), said) for user, said in pairs])
    chats = [user.conversations.get() for user in users]
    _require_whole(chats, messages)
    return timings, chats


def _go_on(site: Site, chats: list[Conversation], messages: list[str]) -> list[Timing]:
    with ExitStack() as sockets:
        asking = []
        for chat, message in zip(chats, messages, strict=True):
            person, path = Person(site, chat.owner), chat.get_absolute_url()
            tab = Tab(person, path, sockets.enter_context(person.listen(path)))
            asking.append(partial(tab.ask, message))
        wait_until(worker_is_idle)
        timings = _together(asking)
    _require_whole(chats, messages)
    return timings


def _require_whole(chats: list[Conversation], messages: list[str]) -> None:
    for chat, message in zip(chats, messages, strict=True):
        turn = chat.history.turns.latest("number")
        logged = [one.content for one in turn.record().messages]
        whole = logged == [message, "".join(reply_to(message, _TOKENS))]
        if not whole or turn.reply.ending != Reply.Ending.FINISHED:
            raise RuntimeError("A reply was not stored whole.")
    wait_until(worker_is_idle)


def _together(jobs: Sequence[Callable[[], _Result]]) -> list[_Result]:
    barrier = Barrier(len(jobs))

    def run(job: Callable[[], _Result]) -> _Result:
        barrier.wait()
        return job()

    with ThreadPoolExecutor(len(jobs)) as threads:
        return list(threads.map(run, jobs))


def _ask_provider(provider: Provider, message: str) -> float:
    body = {"stream": True, "messages": [{"role": "user", "content": message}]}
    began = time.monotonic()
    with closing(HTTPConnection(urlsplit(provider.url).netloc)) as connection:
        connection.request("POST", "/v1/chat/completions", json.dumps(body))
        connection.getresponse().read()
    return time.monotonic() - began
