"""Emphasis in scripts that put no space beside punctuation: CommonMark's CJK amendment."""

import re
import unicodedata

from markdown_it.rules_inline import StateInline, emphasis, strikethrough

_VARIATION_SELECTOR = re.compile("[\ufe00-\ufe0e\U000e0100-\U000e01ef]")


def cjk_emphasis(state: StateInline, silent: bool) -> bool:
    """Read markers as the library does, but beside CJK let only a space keep them from pairing."""
    start, known = state.pos, len(state.delimiters)
    if not (emphasis.tokenize(state, silent) or strikethrough.tokenize(state, silent)):
        return False
    before = _VARIATION_SELECTOR.sub("", state.src[max(0, start - 2) : start])[-1:] or " "
    after = state.src[state.pos] if state.pos < state.posMax else " "
    if _is_cjk(before) or _is_cjk(after):
        in_words = state.src[start] != "_"
        for delimiter in state.delimiters[known:]:
            delimiter.open |= not after.isspace() and (in_words or not before.isalnum())
            delimiter.close |= not before.isspace() and (in_words or not after.isalnum())
    return True


def _is_cjk(character: str) -> bool:
    # Emoji are wide as well.
    wide = unicodedata.east_asian_width(character) in ("W", "F", "H")
    return (wide and unicodedata.category(character) != "So") or "\u1100" <= character <= "\u11ff"
