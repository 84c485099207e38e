"""A real server and worker, driven by Taisce's own client."""

import asyncio
import http.client
import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx2
import pytest
from taisce import Client, TaisceError

from tests.memory.api.calls import said


def run(live, username, scenario):
    async def with_client():
        async with Client(live.url, live.token(username), timeout=120) as client:
            await scenario(client)

    asyncio.run(with_client())


def observe(client, text, subject="sam", key=None):
    return client.observe(
        idempotency_key=key or str(uuid.uuid4()), data_subject_id=subject, messages=said(text)
    )


def test_twenty_twin_requests_store_one_turn(live):
    async def scenario(client):
        key = str(uuid.uuid4())
        receipts = await asyncio.gather(*(observe(client, "Hi.", key=key) for _ in range(20)))
        assert receipts == [receipts[0]] * 20
        assert (await client.freshness()).stored == 0

        with pytest.raises(TaisceError) as refused:
            await observe(client, "Other.", key=key)
        assert (refused.value.status, refused.value.code) == (409, "idempotency_conflict")

    run(live, "twins", scenario)


def test_concurrent_writers_leave_no_gap_and_formed_passes_only_finished_turns(live):
    subjects, each = ["ann", "bo", "cy"], 16

    async def scenario(client):
        writes = asyncio.gather(
            *(observe(client, f"Fact {n}.", name) for n in range(each) for name in subjects)
        )
        formed = -1
        while formed < len(subjects) * each - 1:
            if (now := (await client.freshness()).formed) is None:
                continue
            assert now >= formed
            formed = now
            contexts = [await client.context(data_subject_id=name) for name in subjects]
            readable = sum(
                sum(turn["log_offset"] <= formed for turn in context["turns"])
                + sum(segment["covered"] for segment in context["segments"])
                for context in contexts
            )
            assert readable >= formed + 1
            assert not (writes.done() and writes.exception())

        assert sorted(receipt["log_offset"] for receipt in await writes) == list(range(formed + 1))
        assert [(len(one["segments"]), len(one["turns"])) for one in contexts] == [(1, 8)] * 3

    run(live, "writers", scenario)


def test_oversized_bodies_get_json_with_or_without_a_length(live):
    headers = {"Authorization": f"Bearer {live.token('large')}"}
    megabyte = b" " * 1024 * 1024
    for body in (megabyte * 2, iter([megabyte] * 2), megabyte * 14, iter([megabyte] * 14)):
        connection = http.client.HTTPConnection(urlsplit(live.url).netloc, timeout=60)
        connection.request("POST", "/v1/observations", body, headers)
        response = connection.getresponse()
        error = json.load(response)["error"]
        connection.close()
        assert (response.status, error["code"]) == (400, "invalid_body")
        assert "1,048,576 bytes" in error["message"]


def test_erasures_racing_with_writes_and_reads_account_for_every_turn(live):
    headers = {"Authorization": f"Bearer {live.token('racer')}"}
    turn = {"data_subject_id": "sam", "messages": said("The gate is green.")}
    question = {"data_subject_id": "sam", "question": "Is the gate green?"}
    requests = [("observations", turn)] * 2 + [("contexts", question), ("recalls", question)]
    erasure = ("erasures", {"data_subject_id": "sam"})

    with httpx2.Client(base_url=f"{live.url}/v1/", headers=headers, timeout=120) as client:

        def post(request):
            return client.post(request[0], json=request[1]).raise_for_status().json()

        with ThreadPoolExecutor(8) as pool:
            answers = [*pool.map(post, [*requests, erasure] * 15), post(erasure)]

    erasures = [answer for answer in answers if "clean" in answer]
    assert all(answer["clean"] for answer in erasures)
    assert sum(answer["deleted"]["observation"] for answer in erasures) == 30
