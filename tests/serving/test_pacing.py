import asyncio
from types import SimpleNamespace

from autobahn.exception import Disconnected

from chat.serving.pacing import PacedServer


class Connection:
    def __init__(self, *, closed=False, full=False):
        self.closed, self.sent = closed, []
        self.channel = SimpleNamespace(_waitingForTransport=full)

    def handle_reply(self, message):
        if self.closed:
            raise Disconnected
        self.sent.append(message)


def reply(connection, **message):
    server = PacedServer(None, ["unused"])
    server.connections = {connection: {}}
    return asyncio.create_task(server.handle_reply(connection, message))


def test_news_for_a_socket_that_has_just_closed_is_no_fault():
    async def run():
        sending = reply(Connection(closed=True), type="websocket.send", text="news")
        await asyncio.wait([sending])
        return sending.exception()

    assert asyncio.run(run()) is None


def test_a_download_waits_until_the_client_has_read():
    async def run():
        connection = Connection(full=True)
        sending = reply(connection, type="http.response.body", body=b"part", more_body=True)
        await asyncio.wait([sending], timeout=0.05)
        assert (len(connection.sent), sending.done()) == (1, False)
        connection.channel._waitingForTransport = False
        await asyncio.wait_for(sending, 60)

    asyncio.run(run())
