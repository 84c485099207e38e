import random
import uuid
from datetime import UTC, datetime

import pytest

from memory.models import Turn
from tests.memory.api.calls import refusal, said

KEY = "5f0c1d9e-3a7b-4c21-9e55-0d6b8a4f72c3"
TURN = {"idempotency_key": KEY, "data_subject_id": "sam", "messages": said("Hello.")}


def grouped(*groups):
    return [
        message | {"group_ordinal": group}
        for message, group in zip(said("Hello."), groups, strict=True)
    ]


def test_offsets_count_from_zero_across_a_users_subjects(api, strangers_api):
    receipts = [api.observe("Hi.", subject) for subject in ("sam", "Sam", None, "sam")]
    assert [receipt["log_offset"] for receipt in receipts] == [0, 1, 2, 3]
    assert receipts[0] == {"id": str(Turn.objects.get(offset=0).uuid), "scope": "owner"} | {
        "log_offset": 0
    }
    assert [turn["log_offset"] for turn in api.context("sam")["turns"]] == [0, 3]
    assert strangers_api.observe("Hi.")["log_offset"] == 0


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"idempotency_key": KEY.upper()},
        {"occurred_at": "2020-01-01T00:00:00Z"},
        {"messages": grouped(0, 1)},
    ],
)
def test_repeat_gets_the_first_receipt_and_uses_no_offset(api, change):
    first = api.ask("observations", **TURN)
    assert api.ask("observations", **TURN | change) == first
    assert api.observe("Next.")["log_offset"] == 1


@pytest.mark.parametrize(
    "change",
    [
        {"data_subject_id": "Sam"},
        {"data_subject_id": None},
        {"messages": said("Hello. ")},
        {"messages": said("Hello.")[::-1]},
        {"messages": [message | {"role": "user"} for message in said("Hello.")]},
        {"messages": grouped(0, 0)},
    ],
)
def test_key_reused_for_another_turn_is_a_conflict(api, change):
    api.ask("observations", **TURN)
    assert refusal(api.post("observations", TURN | change)) == (409, "idempotency_conflict")
    assert api.freshness()["stored"] == 0


def test_keys_are_each_users_own(api, strangers_api):
    assert api.ask("observations", **TURN)["id"] != strangers_api.ask("observations", **TURN)["id"]


def test_without_a_key_every_call_stores_a_turn(api):
    assert api.observe("Hi.")["id"] != api.observe("Hi.")["id"]


def test_nul_is_dropped_from_text_and_the_repeat_still_matches(api):
    key = str(uuid.uuid4())
    assert api.observe("a\x00b", idempotency_key=key) == api.observe("a\x00b", idempotency_key=key)
    assert api.context()["turns"][0]["messages"] == said("ab")


def test_null_equals_leaving_a_field_out(api):
    message = {"role": "user", "content": "Hi.", "group_ordinal": None, "occurred_at": None}
    api.ask("observations", messages=[message], idempotency_key=None, occurred_at=None)
    assert Turn.objects.get().messages == [{"role": "user", "content": "Hi."}]


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("2026-05-02T08:15:00Z", "2026-05-02T08:15:00Z"),
        ("2026-05-02t10:15:00.123456789+02:00", "2026-05-02T08:15:00.123456Z"),
        ("0001-01-01T00:00:00Z", "0001-01-01T00:00:00Z"),
        ("9999-12-31T23:59:59Z", "9999-12-31T23:59:59Z"),
    ],
)
def test_times_come_back_in_utc(api, given, read):
    api.observe("Hi.", occurred_at=given)
    assert api.context()["turns"][0]["occurred_at"] == read


def test_message_keeps_a_time_of_its_own(api):
    message = {"role": "assistant", "content": "Hi.", "occurred_at": "2020-02-03T04:05:06Z"}
    api.ask("observations", messages=[message])
    (stored,) = Turn.objects.get().record().messages
    assert stored.occurred_at == datetime(2020, 2, 3, 4, 5, 6, tzinfo=UTC)


def test_turn_at_every_limit_is_stored(api):
    # Random, so that PostgreSQL can't compress it into its index.
    subject = "".join(map(chr, random.Random(0).sample(range(0x20000, 0x2A000), 512)))
    largest = [{"role": "user", "content": "é " * 21_845 + "a"}] * 4
    most = [{"role": "assistant", "content": "a"}] * 64
    for messages in (largest, most):
        api.ask("observations", messages=messages, data_subject_id=subject)
    assert [turn.messages for turn in Turn.objects.order_by("offset")] == [largest, most]
