import logging
import socket
import traceback

import pytest

from memory.provider import ProviderError, complete
from tests.memory.provider.calling import PROMPT, ask
from tests.support.fake_provider import Failure, error, html_page


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (error(401, "Incorrect API key"), "OPENAI_API_KEY"),
        (error(403, "Forbidden"), "OPENAI_API_KEY"),
        (error(404, "No.", code="model_not_found"), "no model named “fake-model”"),
        (error(404, "model 'fake-model' not found"), "no model named"),
        (error(400, "fake-model is not a valid model ID"), "no model named"),
        (error(402, "Payment required"), "out of credit"),
        (error(429, "No.", code="insufficient_quota"), "out of credit"),
        (Failure(429, headers={"Retry-After": "20"}), "Try again in 20 seconds"),
        (Failure(502, "<html>Bad gateway</html>"), "trouble (HTTP 502). Try again in a moment."),
        (error(400, "Unknown field top_q"), "It said: “Unknown field top_q”"),
        (html_page(), "OPENAI_BASE_URL"),
        (Failure(200, {"status": "ok"}), "OPENAI_BASE_URL"),
    ],
)
def test_failure_says_what_to_change(provider, failure, advice):
    provider.queue(failure)
    said = str(ask().error)
    assert advice in said
    assert "<html>" not in said
    assert len(provider.requests) == 1


@pytest.mark.parametrize("model", ["", "named"])
def test_url_without_v1_says_so(provider, settings, model):
    settings.OPENAI_BASE_URL = provider.url.removesuffix("/v1")
    assert "usually ends in /v1" in str(ask(model=model).error)


def test_server_that_is_down_is_named_without_its_password(provider, settings):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        settings.OPENAI_BASE_URL = f"http://me:CANARY@{address}/v1"
        said = str(ask().error)
    assert f"No answer came from {address}." in said
    assert "CANARY" not in said


@pytest.mark.parametrize(
    "failure",
    [
        error(401, "Wrong key: sk-CAN***ARY"),
        error(500, "Bearer sk-CANARY and me:PASS-CANARY failed"),
        error(400, f"Cannot handle {PROMPT[1]['content']}"),
        Failure(422, {"detail": [{"input": PROMPT}]}),
    ],
)
def test_secrets_and_conversation_reach_no_error_or_log(provider, settings, caplog, failure):
    caplog.set_level(logging.DEBUG)
    settings.OPENAI_API_KEY = "sk-CANARY"
    settings.OPENAI_BASE_URL = provider.url.replace("//", "//me:PASS-CANARY@")
    provider.queue(failure, failure)
    with pytest.raises(ProviderError) as raised:
        complete(PROMPT)
    for problem in (raised.value, ask().error):
        printed = "".join(traceback.format_exception(problem)) + caplog.text
        assert "-CAN" not in printed
        assert "door code" not in printed
