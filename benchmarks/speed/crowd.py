"""A hundred people who each send a message at some moment, beside a thousand idle tabs."""

import asyncio
import random
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle
from statistics import quantiles

from django.conf import settings
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.speed.author import Author
from benchmarks.speed.figures import Figure, duration
from benchmarks.speed.histories import catch_up, copied_chat, new_person
from benchmarks.speed.provider import Provider, reply_to
from benchmarks.speed.site import Person, Site, serving, wait_until, worker_is_idle
from benchmarks.speed.tabs import Tab, Timing
from chat.conversations.new_chats import open_conversation
from chat.models import Conversation, Reply

_PEOPLE = 100
_PEOPLE_ALONE = 20
_IDLE_PEOPLE, _IDLE_TABS_EACH = 100, 10
_TOKENS = 500
_TOKENS_PER_SECOND = 50
_MESSAGES_A_MINUTE = 100
#: The rates that follow, up or down, until the outcome changes.
_FASTER, _SLOWER = (150, 200, 300, 400, 600), (75, 50, 25)
_MOST_SLOWER = 3
_LONGEST_PAUSE_SECONDS = 1


def crowd(provider: Provider) -> Iterator[Figure]:
    chats = [copied_chat(new_person(), 100) for _ in range(_PEOPLE_ALONE + _PEOPLE)]
    catch_up()
    with ExitStack() as stack:
        sites = [stack.enter_context(serving())]
        if settings.REDIS_URL:
            sites.append(stack.enter_context(serving("--no-worker")))
        tabs = [_open(stack, site, chat) for site, chat in zip(cycle(sites), chats)]
        provider.pace(tokens=10, per_second=_TOKENS_PER_SECOND, summary_seconds=1)
        # Each process loads its models for its first message.
        for tab in tabs[: len(sites)]:
            tab.ask(Author("warming").message())
        alone = _slow_wait([_ask_alone(tab, at) for at, tab in enumerate(tabs[:_PEOPLE_ALONE])])

        stack.enter_context(_idle_tabs(sites))
        provider.pace(tokens=_TOKENS, per_second=_TOKENS_PER_SECOND, summary_seconds=1)
        crowd = tabs[_PEOPLE_ALONE:], chats[_PEOPLE_ALONE:]
        met = yield from _try_rate(*crowd, _MESSAGES_A_MINUTE, alone)
        for rate in _FASTER if met else _SLOWER:
            if (yield from _try_rate(*crowd, rate, alone)) != met:
                return


def _try_rate(
    tabs: list[Tab], chats: list[Conversation], rate: int, alone: float
) -> Generator[Figure, None, bool]:
    """Return whether the target holds at this rate, which lasts a minute at most."""
    timings = _ask_at_random(tabs[:rate], chats[:rate], rate)
    wait, pause = _slow_wait(timings), max(one.longest_pause for one in timings)
    is_target = rate == _MESSAGES_A_MINUTE
    yield Figure(
        f"{rate} messages a minute: the 95th percentile to the first token, against alone",
        f"{duration(wait)} against {duration(alone)}",
        wait / alone,
        at_most=_MOST_SLOWER if is_target else None,
    )
    most = _LONGEST_PAUSE_SECONDS * 1000 if is_target else None
    yield Figure("The same: a running reply’s longest pause", "", pause * 1000, "ms", most)
    return wait <= _MOST_SLOWER * alone and pause < _LONGEST_PAUSE_SECONDS


def _open(stack: ExitStack, site: Site, chat: Conversation) -> Tab:
    person, path = Person(site, chat.owner), chat.get_absolute_url()
    return Tab(person, path, stack.enter_context(person.listen(path)))


def _ask_alone(tab: Tab, seed: int) -> Timing:
    wait_until(worker_is_idle)
    return tab.ask(Author(f"alone {seed}").message())


def _slow_wait(timings: Sequence[Timing]) -> float:
    waits = [timing.first_token_at - timing.sent_at for timing in timings]
    return quantiles(waits, n=20, method="inclusive")[-1]


def _ask_at_random(tabs: list[Tab], chats: list[Conversation], rate: int) -> list[Timing]:
    chance = random.Random(rate)
    delays = [chance.uniform(0, 60 * len(tabs) / rate) for _ in tabs]
    messages = [Author(f"crowd {rate} {at}").message() for at in range(len(tabs))]

    def ask(tab: Tab, delay: float, message: str) -> Timing:
        time.sleep(delay)
        return tab.ask(message)

    wait_until(worker_is_idle)
    with ThreadPoolExecutor(len(tabs)) as threads:
        timings = list(threads.map(ask, tabs, delays, messages))
    for chat, message in zip(chats, messages, strict=True):
        turn = chat.history.turns.latest("number")
        logged = [one.content for one in turn.record().messages]
        whole = logged == [message, "".join(reply_to(message, _TOKENS))]
        if not whole or turn.reply.ending != Reply.Ending.FINISHED:
            raise RuntimeError("A reply was not stored whole.")
    return timings


@contextmanager
def _idle_tabs(sites: list[Site]) -> Iterator[None]:
    """Hold sockets on other people's chats, and fail if the site closed any of them."""
    addresses = []
    for site, _ in zip(cycle(sites), range(_IDLE_PEOPLE)):
        user = new_person()
        person = Person(site, user)
        chats = [open_conversation(user, "Idle") for _ in range(_IDLE_TABS_EACH)]
        addresses += [person.socket(chat.get_absolute_url()) for chat in chats]
    loop = asyncio.new_event_loop()

    async def open_all() -> list[asyncio.Task[None]]:
        return [asyncio.create_task(_listen(await connect(**address))) for address in addresses]

    listening = loop.run_until_complete(open_all())
    with ThreadPoolExecutor(1) as thread:
        thread.submit(loop.run_forever)
        try:
            yield
            if any(task.done() for task in listening):
                raise RuntimeError("An idle tab lost its socket.")
        finally:
            loop.call_soon_threadsafe(loop.stop)
    for task in listening:
        task.cancel()
    loop.run_until_complete(asyncio.wait(listening))
    loop.close()


async def _listen(socket: ClientConnection) -> None:
    async with socket:
        async for _ in socket:
            pass
