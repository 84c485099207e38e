import asyncio

import pytest

from chat.backends.channel_layer import LocalLayer
from tests.memory.provider.calling import run


def test_event_reaches_its_groups_members_in_order_as_far_as_they_have_room():
    async def exchange():
        layer = LocalLayer(capacity=2)
        member, gone, outsider = [await layer.new_channel() for _ in range(3)]
        for channel, group in [(member, "a"), (gone, "a"), (outsider, "b")]:
            await layer.group_add(group, channel)
        await layer.group_discard("a", gone)
        for number in range(3):
            await layer.group_send("a", {"number": number})
        assert [await layer.receive(member) for _ in range(2)] == [{"number": 0}, {"number": 1}]
        for channel in (member, gone, outsider):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(layer.receive(channel), 0.01)

    run(exchange())
