import asyncio
from concurrent.futures import ThreadPoolExecutor

from chat.replies import rush


async def crowd(people, gate):
    """Return a rush in which so many replies are starting, until `gate` is set."""
    busy, started = rush.Rush(), []

    async def start(number):
        async with busy.starting():
            started.append(number)
            await gate.wait()

    tasks = [asyncio.create_task(start(number)) for number in range(people)]
    await asyncio.sleep(0)
    return busy, started, tasks


def test_a_few_replies_starting_hold_up_nothing():
    async def run():
        busy, started, _tasks = await crowd(3, asyncio.Event())
        other = asyncio.create_task(busy.give_way())
        await asyncio.sleep(0)
        assert other.done()
        assert started == [0, 1, 2]

    asyncio.run(run())


def test_other_work_waits_until_a_crowd_has_started_in_order(monkeypatch):
    monkeypatch.setattr(rush, "_LONGEST_SECONDS", 600)

    async def run():
        gate = asyncio.Event()
        busy, started, _tasks = await crowd(50, gate)
        assert len(started) < 50
        gate.set()
        await busy.give_way()
        assert started == list(range(50))

    asyncio.run(run())


def test_tabs_hear_once_the_starts_are_through_and_tokens_wait_for_their_fetches(monkeypatch):
    monkeypatch.setattr(rush, "_LONGEST_SECONDS", 600)

    async def run():
        gate, fetched = asyncio.Event(), asyncio.Event()
        busy, started, _tasks = await crowd(50, gate)

        async def fetch():
            async with busy.catching_up():
                await fetched.wait()

        fetching, tokens = asyncio.create_task(fetch()), asyncio.create_task(busy.give_way())
        gate.set()
        await busy.let_starts_pass()
        assert (len(started), tokens.done()) == (50, False)
        fetched.set()
        await asyncio.wait_for(asyncio.gather(fetching, tokens), 60)

    asyncio.run(run())


def test_a_line_that_never_clears_holds_up_other_work_only_once(monkeypatch):
    monkeypatch.setattr(rush, "_LONGEST_SECONDS", 0.01)

    async def run():
        busy, _, _tasks = await crowd(50, asyncio.Event())
        await asyncio.wait_for(busy.give_way(), 60)
        latecomer = asyncio.create_task(busy.starting().__aenter__())
        other = asyncio.create_task(busy.give_way())
        await asyncio.sleep(0)
        assert other.done()
        assert not latecomer.done()

    asyncio.run(run())


def test_everyone_in_a_crowd_gets_their_own_reply(site):
    def ask(number, person):
        site.script(f"I am number {number}.", ["Hello, ", f"number {number}!"])
        return person.wait_for_turns(person.send(f"I am number {number}."), 1)

    people = [site.person() for _ in range(20)]
    with ThreadPoolExecutor(len(people)) as threads:
        pages = list(threads.map(ask, range(len(people)), people))
    assert all(f"Hello, number {number}!" in page for number, page in enumerate(pages))
