"""Which facts from other chats reach a prompt: by rules alone, or with a real model's help.

python -m benchmarks.facts [MODEL.gguf]
"""

import argparse
import sys
import tomllib
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import Any

from benchmarks.harness import print_table, run_worker, scratch_installation
from benchmarks.real.model import Model, add_model_arguments, as_provider

_SETS = ("cases", "held_out")


def _hold(case: dict[str, Any], username: str) -> Any:
    """Store the case's chats, and return a new one to ask in."""
    from django.contrib.auth.models import User
    from django.utils import timezone

    from chat.conversations.new_chats import open_conversation
    from memory.log import append_turn
    from memory.values import Message

    user = User.objects.create(username=username)
    for chat in case["chat"]:
        history = open_conversation(user, "").history
        if chat["place"] == "project":
            history.project = history.scope.projects.create(name="Closed")
        elif chat["place"] == "temporary":
            history.isolated, history.expires_at = True, timezone.now() + timedelta(days=1)
        history.save()
        for said, reply in chat["turns"]:
            append_turn(history, [Message("user", said), Message("assistant", reply)])
    return open_conversation(user, "")


def _score(case: dict[str, Any], chat: Any, *, show: bool) -> Counter[str]:
    from chat.replies.prompt import build_reply_prompt

    prompt = build_reply_prompt(chat, case["ask"], 16_000)
    facts = [fact.text.casefold() for fact in prompt.context.facts]
    anywhere = " ".join(one["content"] for one in prompt.messages[1:-1]).casefold()
    missed = [one for one in case["right"] if not any(one.casefold() in fact for fact in facts)]
    # "I moved from Lisbon to Porto" names the old city, and is right.
    wrong = [
        fact
        for fact in facts
        if any(one.casefold() in fact for one in case["wrong"])
        and not any(one.casefold() in fact for one in case["right"])
    ]
    if show:
        print(f"{case['name']}: missed {missed}, wrong {wrong}, sent {facts}")
    return Counter(
        needed=len(case["right"]),
        right=len(case["right"]) - len(missed),
        sent=len(facts),
        wrong=len(wrong),
        crossed=case["kind"] == "secret"
        and any(one.casefold() in anywhere for one in case["wrong"]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_arguments(parser, optional=True)
    parser.add_argument("--only", nargs="+", choices=_SETS, default=_SETS)
    options = parser.parse_args()
    with ExitStack() as stack:
        settings = {"LONGTHREAD_SUMMARIZER": "extractive"}
        if options.model:
            settings = stack.enter_context(as_provider(Model(options)))
        stack.enter_context(scratch_installation(**settings))
        totals = {}
        for name in options.only:
            cases = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))[
                "case"
            ]
            chats = [_hold(case, f"{name}{at}") for at, case in enumerate(cases)]
            run_worker()
            scores = (_score(*one, show=options.show) for one in zip(cases, chats, strict=True))
            totals[f"{name}, {len(cases)}"] = sum(scores, Counter())
    rows = [
        [
            name,
            f"{one['right']} of {one['needed']}",
            f"{one['wrong']} of {one['sent']}",
            str(one["crossed"]),
        ]
        for name, one in totals.items()
    ]
    print_table(["Cases", "Needed facts sent", "Wrong among those sent", "Secrets crossed"], rows)
    sys.exit(any(one["crossed"] for one in totals.values()))


if __name__ == "__main__":
    main()
