"""Telling an answer from the reasoning that some models write into it, in <think> tags.

No other module knows these tags.
"""

import re

from memory.provider.values import Delta

_OPEN, _CLOSE = "<think>", "</think>"
_TAG = re.compile(f"({_OPEN}|{_CLOSE})")
_LEADING = re.compile(rf"\A\s*(?:{_OPEN}.*?)?{_CLOSE}\s*", re.DOTALL)
_BROKEN_OFF = re.compile(rf"\s*{_OPEN}\r?\n")


def mentions_tags(text: str) -> bool:
    return bool(_TAG.search(text))


def without_reasoning(text: str) -> str:
    """Return a whole answer without the closed block of reasoning that it begins with."""
    return _LEADING.sub("", text)


def is_only_reasoning(text: str, *, own_line: bool = False) -> bool:
    """Whether `text` opens a block and never closes it. `own_line` spares a sentence on the tag."""
    opens = _BROKEN_OFF.match(text) if own_line else text.lstrip().startswith(_OPEN)
    return bool(opens) and _CLOSE not in text


class ReasoningSplitter:
    """Splits text as it arrives, with the same result wherever the chunks were cut.

    Tags in Markdown code are text. So is an opening tag once the answer has begun, unless
    `anywhere` is set: a reply about these tags must not lose its end.
    """

    def __init__(self, *, anywhere: bool = False) -> None:
        self.thinking = False
        self._anywhere = anywhere
        self._held = ""
        self._answering = False
        self._in_code = False
        # Some templates write the opening tag themselves, so that only the closing one arrives.
        self._may_retract = True

    def feed(self, text: str, reasoning: str = "") -> list[Delta]:
        deltas = []
        if reasoning:
            self._may_retract = False
            deltas.append(Delta(reasoning=reasoning))
        text, self._held = self._held + text, ""
        start = text.rfind("<")
        if start >= 0 and _is_unfinished_tag(text[start:]):
            text, self._held = text[:start], text[start:]
        for piece in _TAG.split(text):
            if delta := self._take(piece):
                deltas.append(delta)
        return deltas

    def flush(self) -> list[Delta]:
        """Give up what was held back in case it became a tag."""
        delta, self._held = self._take(self._held), ""
        return [delta] if delta else []

    def _take(self, piece: str) -> Delta | None:
        if self.thinking:
            self.thinking = piece != _CLOSE
            return Delta(reasoning=piece) if piece and self.thinking else None
        if piece == _OPEN and not self._in_code:
            self._may_retract = False
            if self._anywhere or not self._answering:
                self.thinking = True
                return None
        if piece == _CLOSE and not self._answering:
            self._may_retract = False
            return None
        if piece == _CLOSE and self._may_retract and not self._in_code:
            self._may_retract = self._answering = False
            return Delta(retract=True)
        return self._text(piece)

    def _text(self, piece: str) -> Delta | None:
        if not self._answering:
            piece = piece.lstrip()
        if not piece:
            return None
        self._answering = True
        self._in_code ^= piece.count("`") % 2 == 1
        return Delta(text=piece)


def _is_unfinished_tag(text: str) -> bool:
    return any(tag != text and tag.startswith(text) for tag in (_OPEN, _CLOSE))
