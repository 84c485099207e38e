"""Recall through `recalls`, and through a context's `question`."""

import pytest

from memory.log import append_turn, open_history
from memory.models import History
from tests.memory.api.calls import catch_up, said
from tests.support.memory_fixtures import exchange

CODE = "The shed's door code is 7741-KX."
QUESTION = "What is the door code of the shed?"

pytestmark = pytest.mark.usefixtures("extractive")


def recall(api, question=QUESTION, subject="sam", **controls):
    catch_up()
    return api.ask("recalls", question=question, data_subject_id=subject, **controls)


def quotes(answer):
    return [passage["quote"] for passage in answer["passages"]]


def test_recall_quotes_a_passage_with_its_source(api):
    receipt = api.observe(CODE, occurred_at="2026-05-02T08:15:00Z")
    answer = recall(api)
    assert answer == recall(api)
    (passage,) = answer.pop("passages")
    assert 0 < passage.pop("similarity") <= 1
    assert passage.pop("chunk_id") != receipt["id"]
    assert passage == {
        "source_id": receipt["id"],
        "ordinal": 0,
        "role": "user",
        "quote": CODE,
        "occurred_at": "2026-05-02T08:15:00Z",
        "complete": True,
    }
    assert answer == {
        "controls": {
            "max_characters": 64_000,
            "max_rows": 200,
            "source_roles": ["user"],
            "hops": 1,
            "surfaces": ["facts", "reports", "passages"],
            "themes": False,
        },
        "anchors": [],
        "facts": [],
        "reports": [],
        "truncated": False,
        "characters": len(CODE),
        "degraded": [],
        "reach": {"terms": 7, "anchored": 0, "named_nothing_known": True, "facts_per_anchor": {}},
    }


def test_controls_choose_roles_surfaces_and_size(api):
    reply = "Keep the shed's door code safe."
    api.ask("observations", data_subject_id="sam", messages=said(CODE, reply))
    assert quotes(recall(api)) == [CODE]
    assert quotes(recall(api, source_roles=["assistant", "tool"])) == [reply]
    assert quotes(recall(api, source_roles=["system"])) == []
    assert quotes(recall(api, surfaces=["facts"])) == []
    assert quotes(recall(api, max_characters=len(CODE))) == [CODE]
    cut = recall(api, max_characters=len(CODE) - 1, hops=9)
    assert (quotes(cut), cut["truncated"], cut["controls"]["hops"]) == ([], True, 2)


def test_recall_gives_eight_passages_at_most(api):
    for number in range(12):
        api.observe(f"The door code of shed {number} is {1000 + number}.")
    answer = recall(api)
    assert (len(answer["passages"]), answer["truncated"]) == (8, True)


def test_long_question_is_answered(api):
    api.observe(CODE)
    pasted = " ".join(f"word{number}" for number in range(20_000))
    assert quotes(recall(api, f"{pasted}\x00 What does 7741-KX open?")) == [CODE]


def test_recall_stays_within_one_subject(api, strangers_api, owner):
    append_turn(open_history(owner, History.Kind.CHAT, ""), exchange(f"Chat: {CODE}"))
    strangers_api.observe(f"Stranger: {CODE}")
    for subject in ("sam", "Sam", None):
        api.observe(f"{subject}: {CODE}", subject)
    assert quotes(recall(api)) == [f"sam: {CODE}"]
    assert quotes(recall(api, subject=None)) == [f"None: {CODE}"]
    assert quotes(recall(api, subject="nobody")) == []

    api.fill(20, "kim")
    catch_up()
    assert "7741" not in str(api.context("kim", question="What does 7741-KX open?")["recalled"])


@pytest.mark.parametrize("size", [1, 40, 300, 1000, 64_000])
def test_context_for_a_question_counts_recall_and_notes_within_its_size(api, size):
    api.observe(CODE, occurred_at="2026-05-02T08:15:00Z")
    api.fill(24)
    catch_up()
    context = api.context(question=QUESTION, max_characters=size)
    texts = [
        *(segment["summary"] for segment in context["segments"]),
        *(message["content"] for turn in context["turns"] for message in turn["messages"]),
        *(passage["content"] for passage in context["recalled"]),
        *(note["text"] for note in context["notes"]),
    ]
    assert context["characters"] == len("".join(texts)) <= size
    if size >= 1000:
        assert context["recalled"][0] == {
            "log_offset": 0,
            "occurred_at": "2026-05-02T08:15:00Z",
            "role": "user",
            "content": CODE,
        }
        (note,) = context["notes"]
        assert (note["log_offset"], "7741-KX" in note["text"]) == (0, True)


def test_unknown_subject_with_a_question_has_both_arrays_empty(api):
    context = api.context(question=QUESTION)
    assert context["recalled"] == context["notes"] == []
