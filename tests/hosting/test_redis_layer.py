import asyncio
import random

import pytest
from redis import RedisError

from chat.sockets.redis_layer import RedisLayer


async def join(layer, group):
    channel = await layer.new_channel()
    await layer.group_add(group, channel)
    return channel


def test_tabs_that_close_lose_none_of_the_others_news(redis):
    chance = random.Random(1)

    async def hear_one_while_others_close(layer, channel, number):
        # They listen first, so it is they who fetch.
        others = [asyncio.create_task(layer.receive(await layer.new_channel())) for _ in range(3)]
        hearing = asyncio.create_task(layer.receive(channel))
        sending = asyncio.create_task(layer.group_send("chat", {"type": "news", "number": number}))
        for other in others:
            for _ in range(chance.randrange(30)):
                await asyncio.sleep(0)
            other.cancel()
        await asyncio.wait([*others, sending])
        return (await asyncio.wait_for(hearing, 20))["number"]

    async def run():
        layer = RedisLayer([{"address": redis.url, "socket_timeout": 15}])
        channel = await join(layer, "chat")
        heard = [await hear_one_while_others_close(layer, channel, n) for n in range(200)]
        await layer.close_pools()
        return heard

    assert asyncio.run(run()) == list(range(200))


def test_a_backlog_reaches_each_of_its_own_tabs_in_order(redis):
    async def run():
        here, there = (RedisLayer([redis.url], capacity=1000) for _ in range(2))
        tabs = [await join(here, group) for group in ("even", "even", "odd")]
        for number in range(600):
            await there.group_send(("even", "odd")[number % 2], {"type": "news", "number": number})
        heard = [[(await here.receive(tab))["number"] for _ in range(300)] for tab in tabs]
        await here.close_pools()
        await there.close_pools()
        return heard

    even, odd = list(range(0, 600, 2)), list(range(1, 600, 2))
    assert asyncio.run(run()) == [even, even, odd]


def test_a_listener_learns_of_an_outage_and_can_listen_again(redis):
    async def run():
        layer = RedisLayer([redis.url])
        channel = await join(layer, "chat")
        redis.stop()
        with pytest.raises(RedisError):
            await layer.receive(channel)
        redis.start()
        await layer.send(channel, {"type": "news"})
        heard = await layer.receive(channel)
        await layer.close_pools()
        return heard

    assert asyncio.run(run()) == {"type": "news"}


def test_a_fetch_that_failed_on_another_event_loop_is_not_taken_up(redis):
    layer = RedisLayer([redis.url])

    async def leave_a_fetch_to_fail():
        listening = asyncio.create_task(layer.receive(await join(layer, "chat")))
        await asyncio.sleep(0.1)
        listening.cancel()
        redis.stop()
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})

    async def listen():
        channel = await layer.new_channel()
        await layer.send(channel, {"type": "news"})
        return await layer.receive(channel)

    asyncio.run(leave_a_fetch_to_fail())
    redis.start()
    assert asyncio.run(listen()) == {"type": "news"}
