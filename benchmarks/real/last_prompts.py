"""Prints the prompts of a public chat's last turns, for `caching`, as one line of JSON.

It is run with another version's code on its path, so it uses only what release 1 has too.
"""

import json
import sys
from pathlib import Path

from benchmarks.datasets import read_beam, read_locomo
from benchmarks.evidence_recall import store, wait_for_the_model
from benchmarks.harness import run_worker, scratch_installation


def main(folder: str, name: str, turns: str, budget: str) -> None:
    public = next({"locomo": read_locomo, "beam": read_beam}[name](Path(folder, name)))
    with scratch_installation(LONGTHREAD_SUMMARIZER="extractive"):
        from chat.models import Conversation
        from chat.replies.prompt import build_reply_prompt

        wait_for_the_model()
        history = store(public, "person")
        run_worker()
        chat = Conversation(owner=history.scope.user, history=history)
        prompts = [
            build_reply_prompt(chat, turn.messages[0].content, int(budget), before_number=number)
            for number, turn in list(enumerate(public.exchanges))[-int(turns) :]
        ]
        print(json.dumps([prompt.messages for prompt in prompts]))


if __name__ == "__main__":
    main(*sys.argv[1:])
