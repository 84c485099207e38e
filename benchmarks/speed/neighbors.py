"""What one person's chat costs once other people have stored a great deal."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.speed.author import Author
from benchmarks.speed.figures import Figure, ratio, seconds_for
from benchmarks.speed.histories import catch_up, copied_chat, new_person
from benchmarks.speed.provider import Provider
from chat.replies.prompt import build_reply_prompt
from memory.provider import budget_tokens
from memory.recall.search import find_turns

_NEIGHBORS = 10
_TURNS_EACH = 10_000
_ROUNDS = 100


def neighbors(provider: Provider) -> Iterator[Figure]:
    chat = copied_chat(new_person(), 100)
    catch_up()
    messages = [Author(f"neighbor {number}").message() for number in range(_ROUNDS)]

    def prompt(message: str) -> object:
        return build_reply_prompt(chat, message, budget_tokens(""))

    def search(message: str) -> object:
        return find_turns(chat.history.scope, max(message.split(), key=len), limit=20)

    def timed(work: Callable[[str], object]) -> list[float]:
        return [seconds_for(partial(work, message)) for message in messages]

    jobs = {"A prompt with recall": prompt, "A search": search}
    before = {name: timed(work) for name, work in jobs.items()}
    for _ in range(_NEIGHBORS):
        copied_chat(new_person(), _TURNS_EACH)
    catch_up()
    for name, work in jobs.items():
        measure = f"{name}, after others store {_NEIGHBORS * _TURNS_EACH:,} turns against before"
        yield ratio(measure, before[name], timed(work), None)
