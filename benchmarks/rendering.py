"""What code and math add to opening a chat: `python -m benchmarks.rendering`."""

from statistics import median
from time import perf_counter

from benchmarks.harness import print_table, scratch_installation

_TURNS = 20
_ROUNDS = 40
_SECTIONS = 6

_PLAIN = "Water bed NUMBER twice a week, and mulch it well before the heat of the summer."
_HEAVY = r"""
Step NUMBER takes $O(n \log n)$ time, since $T(n) = 2T(n/2) + cn$ and $T(1) = NUMBER$:

$$\sum_{k=0}^{\log_2 n} 2^k \cdot \frac{cn}{2^k} = \int_0^{NUMBER} \sqrt{1 + x^2} \, dx$$

```python
def merge_NUMBER(left: list[int], right: list[int]) -> list[int]:
    merged, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:  # Equal items keep their order.
            merged.append(left[i])
            i += 1
        else:
            merged.append(right[j])
            j += 1
    print(f"Merged {len(merged)} items", end="\n")
    return merged + left[i:] + right[j:]
```

\[
\begin{aligned} a &= \begin{pmatrix} 1 & NUMBER \\ 0 & 1 \end{pmatrix} \\ b &\ne a \end{aligned}
\]
"""


def _measure() -> None:
    from django.contrib.auth.models import User
    from django.test import Client
    from django.utils import timezone

    from chat.conversations.new_chats import open_conversation
    from memory.log import append_turns
    from memory.values import Message

    owner = User.objects.create_user("reader")
    client = Client(SERVER_NAME="localhost")
    client.force_login(owner)

    def make_chat(reply: str) -> str:
        conversation = open_conversation(owner, "Chat")
        replies = (Message("assistant", reply.replace("NUMBER", str(n))) for n in range(_TURNS))
        turns = [([Message("user", "And next?"), one], timezone.now()) for one in replies]
        append_turns(conversation.history, turns)
        return conversation.get_absolute_url()

    def view(url: str) -> float:
        began = perf_counter()
        assert client.get(url).status_code == 200
        return perf_counter() - began

    view(make_chat(_HEAVY))  # Loads the templates and the libraries.
    plain, heavy = make_chat(_PLAIN), make_chat(_HEAVY * _SECTIONS)
    # By turns, so that other load on the machine falls on both alike.
    first, *later = [(view(plain), view(heavy)) for _ in range(1 + _ROUNDS)]
    usual = median(pair[0] for pair in later), median(pair[1] for pair in later)
    print_table(
        ["View", "One sentence a reply", "Code and math", "Ratio"],
        (
            [name, f"{light * 1000:.0f} ms", f"{dense * 1000:.0f} ms", f"{dense / light:.1f}"]
            for name, (light, dense) in [("The first", first), ("Later ones", usual)]
        ),
    )


if __name__ == "__main__":
    with scratch_installation(
        LONGTHREAD_SUMMARIZER="extractive",
        LONGTHREAD_EMBEDDING_MODEL="none",
        LONGTHREAD_CONTEXT_TOKENS="16000",
    ):
        _measure()
