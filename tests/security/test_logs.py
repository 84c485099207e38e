import asyncio
import logging
import sys
from urllib.error import HTTPError

import pytest

from chat.server.logs import WithoutAddresses
from tests.hosting.asking import api, observe
from tests.support.chat_fixtures import Site
from tests.support.fake_provider import Failure, FakeProvider, error
from tests.support.processes import CHECKOUT, Installation, wait_until

KEY = "sk-canary-0123456789abcdefghij"
SAID = "The quokka sleeps behind the shed"


@pytest.fixture
def site(tmp_path):
    with (
        FakeProvider() as provider,
        Installation(
            tmp_path,
            program=(sys.executable, "-m", "tests.security.sabotaged"),
            PYTHONPATH=CHECKOUT,
            OPENAI_BASE_URL=provider.url,
            OPENAI_API_KEY=KEY,
            LONGTHREAD_EMBEDDING_MODEL="none",
        ) as installation,
    ):
        yield Site(installation, provider)


def test_errors_that_quote_text_and_keys_put_neither_in_the_log_nor_a_key_on_a_page(site):
    person, worker = site.person(), site.installation.start("compact")
    echo, pages = f"Bearer {KEY} sent {SAID}", []
    for failure in [
        error(401, echo),
        error(400, echo),
        Failure(502, f"<html>{echo}</html>"),
        ["Half", f'data: {{"error": {{"message": "{echo}"}}}}\n\n'.encode()],
        [f"data: {echo}\n\n".encode()],
    ]:
        site.provider.responder = lambda body, failure=failure: failure
        chat = person.send(SAID)
        wait_until(lambda chat=chat: "/retry/" in person.get(f"{chat}turns/"))
        pages.append(person.get(chat))
    assert site.provider.requests[0].headers["authorization"] == f"Bearer {KEY}"

    site.provider.responder = lambda body: error(400, echo)
    with api(site, site.installation.run("token", person.username).stdout.strip()) as client:
        for _ in range(16):
            observe(client, "sam", SAID)
        worker.wait_for_output("A summary failed")

        observe(client, "sam", f"{SAID}: sabotage")
        worker.wait_for_output("ZeroDivisionError")
        pages.append(client.post("recalls", json={"question": f"{SAID}: sabotage"}).text)
        site.server.wait_for_output("An API request failed with ZeroDivisionError")
    with pytest.raises(HTTPError, match="500") as crashed:
        person.post(f"{chat}rename/", title=f"{SAID}: sabotage")
    with crashed.value as answer:
        pages.append(answer.read().decode())
    site.server.wait_for_output("in rename_chat")
    with person.listen(chat) as socket:
        socket.send(f"{SAID}: sabotage")
        site.server.wait_for_output("Exception inside application")

    site.server.stop()
    worker.stop()
    for log in (site.server.output, worker.output):
        assert "quokka" not in log
        assert "canary" not in log
    assert not [page for page in pages if "canary" in page]


def test_error_that_no_coroutine_caught_is_logged_without_its_text(caplog):
    async def fail_unattended():
        asyncio.get_running_loop().call_soon(int, SAID)
        await asyncio.sleep(0)

    logger, private = logging.getLogger("asyncio"), WithoutAddresses()
    logger.addFilter(private)
    try:
        asyncio.run(fail_unattended())
    finally:
        logger.removeFilter(private)
    assert "ValueError" in caplog.text
    assert "quokka" not in caplog.text
