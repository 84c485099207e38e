"""Runs the code of docs/walkthrough.md as it is printed."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.support.processes import CHECKOUT

PAGE = (CHECKOUT / "docs/walkthrough.md").read_text()


def code(language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize(
    ("language", "program"), [("sh", ["bash", "-ec"]), ("python", [sys.executable, "-c"])]
)
def test_walkthrough_ends_in_the_three_message_prompt(live, language, program):
    username = f"gardener-{language}"
    env = os.environ | {"LONGTHREAD": live.url, "TOKEN": live.token(username)}
    output = subprocess.check_output([*program, code(language)], env=env, text=True, timeout=120)

    prompt = json.loads(output[re.search(r"^\[", output, re.MULTILINE).start() :])
    assert [message["role"] for message in prompt] == ["system", "user", "user"]
    context = json.loads(prompt[1]["content"].partition("\n")[2])
    assert [turn["log_offset"] for turn in context["turns"]] == list(range(8, 16))
    assert context["segments"][0]["summary"] == "They talked about a garden."

    shown = json.loads(code("json"))
    shown["watermark"]["scope"] = username
    left_out = dict.fromkeys(["segment_id", "summary", "occurred_at", "characters"], "…")
    context["turns"] = context["turns"][-1:]
    assert shown == json.loads(
        json.dumps(context), object_hook=lambda got: {k: left_out.get(k, v) for k, v in got.items()}
    )
