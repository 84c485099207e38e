"""What a long chat costs here, against a plain chat that sends its full history with caching.

    python -m benchmarks.bill DATA_FOLDER [--set beam-500k] [--turns 200]

The provider is a fake one that gives the public chat's own replies, and caches by each rule.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from asgiref.sync import async_to_sync

from benchmarks.bill.caches import RULES, Piece, pieces_of
from benchmarks.evidence_recall import wait_for_the_model
from benchmarks.harness import print_table, scratch_installation
from benchmarks.prompts import SETS
from memory.text.tokens import count_tokens
from tests.support.fake_provider import Answer, FakeProvider

if TYPE_CHECKING:
    from memory.provider import Provider

#: Caches last minutes, so one that a person has left is empty when they come back.
_SITTINGS = {"One sitting": 10**9, "Sittings of 10 turns": 10}
_SUMMARY_WORDS = 180
_SUMMARY_ANSWER_TOKENS = 500

Said = tuple[str, str]


def _play(preset_id: str, chat: Sequence[Said]) -> tuple["Provider", list[list[Piece]], Decimal]:
    """Hold the chat through the real reply and worker. Return its prompts, and summaries' cost."""
    from django.contrib.auth.models import User
    from django.db.models import Sum

    from chat.conversations.new_chats import open_conversation
    from chat.replies import claims, exchanges
    from chat.replies.attempt import Attempt
    from memory.models import Connection, Defaults, Spending
    from memory.provider import configured_provider
    from memory.provider.presets import PRESETS
    from tests.support.memory_fixtures import work

    async def reply(exchange: Any) -> None:
        await Attempt(exchange, lambda: 0).run()

    def summarize(request: dict[str, Any]) -> Answer:
        words = request["messages"][-1]["content"].replace(">", "").split()
        text = " ".join(word for word in words if word.isalpha())[: _SUMMARY_WORDS * 6]
        answer = (
            json.dumps({"notes": [], "summary": text}) if "response_format" in request else text
        )
        read = sum(piece.tokens for piece in pieces_of(request))
        return Answer(answer, usage=(read, _SUMMARY_ANSWER_TOKENS))

    preset = PRESETS[preset_id]
    conversation = open_conversation(User.objects.create_user(preset_id), "Bill")
    with FakeProvider(summarize) as fake:
        code = Connection.objects.create(preset=preset_id, name=preset_id, base_url=fake.url).code
        Defaults.choose(
            reply_model=f"@{code}/{preset.reply_models[-1]}",
            summary_model=f"@{code}/{preset.summary_models[0]}",
        )
        for number, (message, answer) in enumerate(chat):
            fake.queue(answer)
            exchanges.send(conversation, str(number), message)
            async_to_sync(reply)(claims.claim_next(conversation.id))
            work()
    history = conversation.history
    if history.turns.count() != len(chat) or history.failures.exists():
        raise RuntimeError("A reply or a summary failed.")
    prompts = [pieces_of(request.body) for request in fake.requests if request.body["stream"]]
    spent = Spending.objects.filter(history_key=history.pk).aggregate(all=Sum("price"))["all"]
    return configured_provider(), prompts, spent


def _plain_prompts(chat: Sequence[Said]) -> Iterator[list[Piece]]:
    """Marked as well as can be: where the last request ended, and where this one does."""
    said = [Piece(text, count_tokens(text), False) for turn in chat for text in turn]
    for newest in range(0, len(said), 2):
        marks = (newest - 2, newest)
        yield [one._replace(marked=at in marks) for at, one in enumerate(said[: newest + 1])]


def _bill(
    provider: "Provider", prompts: Sequence[Sequence[Piece]], chat: Sequence[Said], sitting: int
) -> tuple[Decimal, float]:
    """Return the replies' price, and the share of their prompts that was cached."""
    from memory.provider.prices import price_of
    from memory.provider.values import Usage

    caches = defaultdict[int, Any](RULES[provider.preset.id])
    usages = []
    for number, (pieces, (_, answer)) in enumerate(zip(prompts, chat, strict=True)):
        read = caches[number // sitting].read(pieces)
        usages.append(Usage(read.prompt, count_tokens(answer), read.cached, read.written))
    price = price_of(provider, provider.model, usages)
    assert price is not None
    return price, sum(one.cached_tokens for one in usages) / sum(
        one.prompt_tokens for one in usages
    )


def _rows(chat: Sequence[Said]) -> Iterator[list[str]]:
    plain_prompts = list(_plain_prompts(chat))
    for preset_id in RULES:
        provider, prompts, summaries = _play(preset_id, chat)
        for name, sitting in _SITTINGS.items():
            replies, cached = _bill(provider, prompts, chat, sitting)
            plain, _ = _bill(provider, plain_prompts, chat, sitting)
            ours = replies + summaries
            prices = [f"${price:.2f}" for price in (ours, summaries, plain)]
            yield [provider.model, name, f"{cached:.0%}", *prices, f"{ours / plain:.2f}×"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare a long chat's bill with a plain chat's.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", choices=SETS, default="beam-500k")
    parser.add_argument("--turns", type=int, default=200)
    options = parser.parse_args()
    first = next(SETS[options.set](options.folder / options.set), None)
    pairs = [one.messages for one in first.exchanges if len(one.messages) == 2] if first else []
    if len(pairs) < options.turns:
        parser.error(f"{options.folder / options.set} doesn't begin with a chat that long.")
    chat = [(message.content, answer.content) for message, answer in pairs[: options.turns]]
    with scratch_installation():
        wait_for_the_model()
        header = ["Model", "Held in", "Cached", "Ours", "Its summaries", "Full history", "Ratio"]
        print_table(header, _rows(chat))


if __name__ == "__main__":
    main()
