import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.provider.reasoning import ReasoningSplitter
from tests.memory.provider.calling import Reply, ask


@pytest.mark.parametrize(
    ("chunks", "text", "reasoning"),
    [
        ([{"reasoning": "Hm"}, "Yes"], "Yes", "Hm"),
        ([{"reasoning_content": "Hm"}, "Yes"], "Yes", "Hm"),
        ([{"reasoning": "Hm", "reasoning_content": "Hm"}, "Yes"], "Yes", "Hm"),
        (["\n<thi", "nk>Hm</", "think>\n\nYes"], "Yes", "Hm"),
        (["Hm", " so</th", "ink>\nYes"], "Yes", "Hm so"),
        (["</think>", "Yes"], "Yes", ""),
        (["<think>Hm"], "", "Hm"),
        (["Use <think> and </think>."], "Use <think> and </think>.", ""),
        (["Write `</think>` last."], "Write `</think>` last.", ""),
        (["```\n</think>\n```"], "```\n</think>\n```", ""),
        ([{"reasoning": "Hm"}, "Write </think>."], "Write </think>.", "Hm"),
        (["1 <", " 2 <th"], "1 < 2 <th", ""),
    ],
)
def test_reasoning_is_kept_apart_from_the_reply(provider, chunks, text, reasoning):
    provider.queue(chunks)
    reply = ask()
    assert (reply.text, reply.reasoning, reply.error) == (text, reasoning, None)


@pytest.mark.parametrize(
    "text",
    [
        "<thought>Hm</thought>Yes",
        "<thinking>Hm</thinking>\nYes",
        "<reasoning>Hm</reasoning>Yes",
        "[THINK]Hm[/THINK]Yes",
        "<seed:think>Hm</seed:think>Yes",
        "Hm</mm:think>Yes",
        "◁think▷Hm◁/think▷Yes",
        "<think>Hm</think><response>Yes</response>",
        "<think>Hm</think>\n<answer>\nYes</answer>",
        "<|START_THINKING|>Hm<|END_THINKING|><|START_RESPONSE|>Yes<|END_RESPONSE|>",
        "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>Yes",
        "<|channel>thoughtHm<channel|>Yes",
    ],
)
def test_other_models_tags_are_known(text):
    for chunks in ([text], list(text)):
        reply = split(chunks, anywhere=False)
        assert (reply.text, reply.reasoning) == ("Yes", "Hm")


@pytest.mark.parametrize(
    "text", ["<response>1</response>", "Close it with </reasoning>.", "[TODO] [1] x[T", "A <|end|>"]
)
def test_markup_that_is_no_reasoning_stays(text):
    assert split(list(text), anywhere=False).text == text


def split(chunks, anywhere):
    splitter, reply = ReasoningSplitter(anywhere=anywhere), Reply()
    for delta in [delta for chunk in chunks for delta in splitter.feed(chunk)] + splitter.flush():
        reply.add(delta)
    return reply


PIECES = ["<think>", "</think>", "[THINK]", "[/THINK]", "<answer>", "<", "</", "[", "`", " ", "a"]


@given(st.lists(st.sampled_from(PIECES)), st.booleans())
def test_where_chunks_are_cut_changes_nothing(pieces, anywhere):
    text = "".join(pieces)
    assert split([text], anywhere) == split(pieces, anywhere) == split(list(text), anywhere)
