"""Token counts in `o200k_base`, from a vocabulary that ships with the tokenizer."""

# The package's own functions would keep its 60 MiB for good. Its version is pinned.
from toktok._toktok import Tokenizer

from memory.idling import OnDemand

_tokenizer = OnDemand(lambda: Tokenizer("o200k_base", ""))


def count_tokens(text: str) -> int:
    return int(_tokenizer.get().count_batch([text], 1, False)[0])


def first_tokens(text: str, tokens: int) -> str:
    """Return the start of `text` that is at most `tokens` long."""
    return str(_tokenizer.get().truncate(text, tokens)[0])
