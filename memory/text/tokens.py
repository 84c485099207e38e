"""Token counts in `o200k_base`, from a vocabulary that ships with the tokenizer."""

import toktok

_ENCODING = "o200k_base"


def count_tokens(text: str) -> int:
    return int(toktok.batch_count([text], _ENCODING, threads=1)[0])


def first_tokens(text: str, tokens: int) -> str:
    """Return the start of `text` that is at most `tokens` long."""
    return str(toktok.truncate(text, tokens, _ENCODING)[0])
