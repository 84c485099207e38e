import asyncio
import random
from contextlib import suppress

from channels_redis.pubsub import RedisPubSubChannelLayer as RedisLayer
from redis import RedisError


async def join(layer, group):
    channel = await layer.new_channel()
    await layer.group_add(group, channel)
    return channel


def test_tabs_that_close_lose_none_of_the_others_news(redis):
    chance = random.Random(1)

    async def hear_one_while_others_close(layer, channel, number):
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
        await layer.flush()
        return heard

    assert asyncio.run(run()) == list(range(200))


def test_a_backlog_reaches_each_of_its_own_tabs_in_order(redis):
    async def run():
        here, there = (RedisLayer([redis.url]) for _ in range(2))
        tabs = [await join(here, group) for group in ("even", "even", "odd")]
        for number in range(600):
            await there.group_send(("even", "odd")[number % 2], {"type": "news", "number": number})
        heard = [[(await here.receive(tab))["number"] for _ in range(300)] for tab in tabs]
        await here.flush()
        await there.flush()
        return heard

    even, odd = list(range(0, 600, 2)), list(range(1, 600, 2))
    assert asyncio.run(run()) == [even, even, odd]


def test_a_listener_hears_again_after_an_outage(redis):
    async def run():
        layer = RedisLayer([redis.url])
        hearing = asyncio.create_task(layer.receive(await join(layer, "chat")))
        redis.stop()
        redis.start()
        async with asyncio.timeout(60):
            while not hearing.done():
                with suppress(RedisError):
                    await layer.group_send("chat", {"type": "news"})
                await asyncio.sleep(0.05)
        await layer.flush()
        return hearing.result()

    assert asyncio.run(run()) == {"type": "news"}
