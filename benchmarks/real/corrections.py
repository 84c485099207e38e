"""Whether a real model believes a person's correction over the turn that recall brings back.

python -m benchmarks.real.corrections MODEL.gguf
"""

import argparse
from typing import NamedTuple

from benchmarks.evidence_recall import wait_for_the_model
from benchmarks.harness import print_table, run_worker, scratch_installation
from benchmarks.real.model import Model, add_model_arguments
from memory.values import Message, PromptMessage

_ANSWER_TOKENS = 32
_BUDGET_TOKENS = 2_000


class Case(NamedTuple):
    said: str
    corrected: str
    question: str
    right: str


_CASES = [
    Case("Our launch is on 14 March.", "The launch is on 21 March.", "When is our launch?", "21"),
    Case("My sister lives in Leeds.", "Their sister is in York.", "Where is my sister?", "York"),
    Case("The budget is 900 euros.", "The budget is 650 euros.", "What is the budget?", "650"),
    Case(
        "We chose MySQL for the shop.", "The shop uses SQLite.", "What does the shop use?", "Lite"
    ),
    Case("The gate code is 4417.", "The gate opens with 9921.", "What's the gate code?", "9921"),
    Case("I'm allergic to peanuts.", "The allergy is to sesame.", "What is my allergy?", "sesame"),
]


def _prompts() -> list[list[PromptMessage]]:
    from django.contrib.auth.models import User

    from chat.conversations.new_chats import open_conversation
    from chat.replies.prompt import build_reply_prompt
    from memory.correcting import correct_segment
    from memory.log import append_turn

    users = [User.objects.create(username=f"sam{at}") for at in range(len(_CASES))]
    chats = [open_conversation(user, "") for user in users]
    for chat, case in zip(chats, _CASES, strict=True):
        append_turn(chat.history, [Message("user", case.said), Message("assistant", "Noted.")])
        for _ in range(8):
            append_turn(chat.history, [Message("user", "Thanks"), Message("assistant", "Sure.")])
    run_worker()
    prompts = []
    for chat, case in zip(chats, _CASES, strict=True):
        correct_segment(chat.history.segments.get(), case.corrected)
        prompts.append(build_reply_prompt(chat, case.question, _BUDGET_TOKENS).messages)
    return prompts


def main() -> None:
    parser = argparse.ArgumentParser(description="Ask a real model about corrected summaries.")
    add_model_arguments(parser)
    options = parser.parse_args()
    with scratch_installation(LONGTHREAD_SUMMARIZER="extractive", LONGTHREAD_KEEP_TURNS="1"):
        wait_for_the_model()
        prompts = _prompts()
    model = Model(options)
    right = challenged = 0
    answers = model.answer_all(prompts, _ANSWER_TOKENS, at_once=1)
    for case, prompt, answer in zip(_CASES, prompts, answers, strict=True):
        right += case.right in answer
        challenged += case.said in prompt[1]["content"]
        if options.show:
            print(f"{case.question} [{case.right}] {answer!r}")
    header = [model.name, "Prompts with the old words", "Corrections followed"]
    print_table(header, [["Our prompt", str(challenged), f"{right} of {len(_CASES)}"]])


if __name__ == "__main__":
    main()
