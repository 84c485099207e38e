"""Text itself: making it safe to store and to send, and its tokens, words and sentences."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")


def clean_text(text: str) -> str:
    """Drop NUL, which PostgreSQL refuses, and replace lone surrogates, which UTF-8 can't hold."""
    return _SURROGATE.sub("\ufffd", text.replace("\x00", ""))
