import pytest

from memory.provider import Completion, ProviderError, complete
from tests.memory.provider.calling import PROMPT
from tests.support.fake_provider import Answer, Failure, html_page, stall


def test_completion_has_its_text_model_and_usage(provider):
    provider.queue(Answer("Facts.", "length", usage=(30, 2)))
    assert complete(PROMPT, max_tokens=2) == Completion("Facts.", "fake-model", "length", 30, 2)
    assert provider.requests[0].body["max_tokens"] == 2


def test_summary_model_goes_before_the_reply_model(provider, settings):
    settings.LONGTHREAD_MODEL = "large"
    assert complete(PROMPT).model == "large"
    settings.LONGTHREAD_SUMMARY_MODEL = "small"
    assert complete(PROMPT).model == provider.requests[1].body["model"] == "small"


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("<think>CANARY</think>Facts.", "Facts."),
        ("CANARY</think>\nFacts.", "Facts."),
        ("Facts.<think>CANARY</think> More.", "Facts. More."),
        ([{"reasoning_content": "CANARY"}, "Facts."], "Facts."),
        ("They discussed `<think>` tags.", "They discussed `<think>` tags."),
        ("<think>CANARY", ""),
        ("Facts. <think>CANARY", ""),
        ([], ""),
    ],
)
def test_reasoning_never_reaches_a_completion(provider, answer, text):
    provider.queue(answer)
    assert complete(PROMPT).text == text


def test_server_that_always_streams_is_understood(provider):
    events = 'data: {"choices": [{"delta": {"content": "Facts."}, "finish_reason": "stop"}]}\n\n'
    provider.queue(Failure(200, events, {"Content-Type": "text/event-stream"}))
    assert complete(PROMPT).text == "Facts."


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Failure(429), "HTTP 429"),
        (Failure(500), "HTTP 500"),
        (html_page(), "OPENAI_BASE_URL"),
        (Failure(200, {"choices": None}), "OPENAI_BASE_URL"),
        (Failure(200, {"error": {"message": "Upstream died", "code": 502}}), "HTTP 502"),
        (Answer("Fac", finish_reason=None), "broke off"),
        (Answer("Fac", broken=True), "No answer"),
    ],
)
def test_failure_is_raised_and_not_retried(provider, answer, cause):
    provider.queue(answer)
    with pytest.raises(ProviderError, match=cause):
        complete(PROMPT)
    assert len(provider.requests) == 1


def test_deadline_hangs_up_on_a_stalled_server(provider, settings):
    complete(PROMPT)
    settings.LONGTHREAD_SUMMARY_SECONDS = 1
    provider.queue(stall())
    with pytest.raises(ProviderError, match="LONGTHREAD_SUMMARY_SECONDS"):
        complete(PROMPT)
    provider.wait_for_requests(2)[1].wait_until_closed()


@pytest.mark.parametrize("tag", ["<think>", "</think>"])
@pytest.mark.parametrize("reasoning", ["", "\n<think>CANARY</think>\n"])
@pytest.mark.parametrize(
    "text",
    [
        "The user asked how to strip <think> tags",
        "Budget is 900. The user saw a stray </think> tag.",
        "They saw <think>hmm</think> in a reply.",
    ],
)
def test_answer_may_mention_a_tag_that_its_prompt_holds(provider, tag, reasoning, text):
    provider.queue(reasoning + text)
    assert complete([{"role": "user", "content": f"What is {tag}?"}]).text == text


def test_endless_reasoning_is_no_answer_even_about_tags(provider):
    provider.queue("<think>CANARY")
    assert complete([{"role": "user", "content": "What is <think>?"}]).text == ""
