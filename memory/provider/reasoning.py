"""Telling an answer from the reasoning that some models write into it, between tags.

No other module knows these tags.
"""

import re

from memory.provider.values import Delta

_NAMES = ["think", "thinking", "thought", "reasoning", "seed:think", "mm:think"]
_NAMES += ["ifm|think", "ifm|think_fast", "ifm|think_faster"]
#: Each tag that opens reasoning, with the one that closes it.
_CLOSERS = {f"<{name}>": f"</{name}>" for name in _NAMES} | {
    "[THINK]": "[/THINK]",  # Magistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|START_THINKING|>": "<|END_THINKING|>",  # Command
    "<|inner_prefix|>": "<|inner_suffix|>",  # Apertus
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThinker
    "<|channel|>analysis<|message|>": "<|end|>",  # gpt-oss
    "<|channel>thought": "<channel|>",  # Gemma 4
}
#: What some models put around the answer that follows their reasoning.
_WRAPPERS = {
    "<response>": "</response>",
    "<answer>": "</answer>",
    "<|START_RESPONSE|>": "<|END_RESPONSE|>",
    "<|begin_of_solution|>": "<|end_of_solution|>",
    "<|start|>assistant<|channel|>final<|message|>": "<|return|>",
}
#: Templates that write the opening tag themselves leave only one of these to arrive.
_LONE_CLOSERS = {tag for tag in _CLOSERS.values() if re.search(r"think(?!ing>)", tag, re.I)}

_REASONING_TAGS = [*_CLOSERS, *_CLOSERS.values()]
_TAGS = [*_REASONING_TAGS, *_WRAPPERS, *_WRAPPERS.values()]
_TAG = re.compile(f"({'|'.join(map(re.escape, _TAGS))})")
_UNFINISHED = {tag[:length] for tag in _TAGS for length in range(1, len(tag))}
_TAG_START = re.compile(r"[<\[◁]")
_LONGEST_TAG = max(map(len, _TAGS))


def mentions_tags(text: str) -> bool:
    return any(tag in text for tag in _REASONING_TAGS)


def without_reasoning(text: str) -> str:
    """Return a whole answer without the closed block of reasoning that it begins with."""
    opener, rest = _opened(text)
    if opener:
        _, closed, answer = rest.partition(_CLOSERS[opener])
        return answer.lstrip() if closed else text
    lone = next((tag for tag in _LONE_CLOSERS if rest.startswith(tag)), None)
    return rest.removeprefix(lone).lstrip() if lone else text


def is_only_reasoning(text: str, *, own_line: bool = False) -> bool:
    """Whether `text` opens a block and never closes it. `own_line` spares a sentence on the tag."""
    opener, rest = _opened(text)
    opens = bool(opener) and (rest.startswith(("\n", "\r\n")) or not own_line)
    return opens and _CLOSERS[opener] not in rest


def _opened(text: str) -> tuple[str, str]:
    """Return the opening tag that `text` begins with, if any, and what follows."""
    text = text.lstrip()
    opener = next((tag for tag in _CLOSERS if text.startswith(tag)), "")
    return opener, text.removeprefix(opener)


class ReasoningSplitter:
    """Splits text as it arrives, with the same result wherever the chunks were cut.

    Tags in Markdown code are text. So is an opening tag once the answer has begun, unless
    `anywhere` is set: a reply about these tags must not lose its end.
    """

    def __init__(self, *, anywhere: bool = False) -> None:
        self._anywhere = anywhere
        self._held = ""
        #: The tags that would end the reasoning and the answer's wrapper, while inside them.
        self._closer = self._wrapper_end = ""
        self._answering = self._has_thought = self._in_code = False
        self._may_retract = True

    @property
    def thinking(self) -> bool:
        return bool(self._closer)

    def feed(self, text: str, reasoning: str = "") -> list[Delta]:
        deltas = []
        if reasoning:
            self._may_retract = False
            deltas.append(Delta(reasoning=reasoning))
        *pieces, last = _TAG.split(self._held + text)
        starts = _TAG_START.finditer(last, max(len(last) - _LONGEST_TAG, 0))
        cut = next((one.start() for one in starts if last[one.start() :] in _UNFINISHED), len(last))
        self._held = last[cut:]
        return deltas + [delta for piece in (*pieces, last[:cut]) if (delta := self._take(piece))]

    def flush(self) -> list[Delta]:
        """Give up what was held back in case it became a tag."""
        delta, self._held = self._take(self._held), ""
        return [delta] if delta else []

    def _take(self, piece: str) -> Delta | None:
        if self.thinking:
            if piece == self._closer:
                self._closer, self._has_thought = "", True
            return Delta(reasoning=piece) if piece and self.thinking else None
        if self._in_code or self._unwraps(piece):
            return self._text(piece) if self._in_code else None
        if piece in _CLOSERS:
            self._may_retract = False
            if self._anywhere or not self._answering:
                self._closer = _CLOSERS[piece]
                return None
        if piece in _LONE_CLOSERS and (self._may_retract or not self._answering):
            retracts = self._answering
            self._may_retract, self._answering, self._has_thought = False, False, True
            return Delta(retract=True) if retracts else None
        return self._text(piece)

    def _unwraps(self, piece: str) -> bool:
        """Say whether `piece` begins or ends the wrapper around an answer, and keep track."""
        if piece in _WRAPPERS and self._has_thought and not self._answering:
            self._wrapper_end = _WRAPPERS[piece]
            return True
        return bool(piece) and piece == self._wrapper_end

    def _text(self, piece: str) -> Delta | None:
        if not self._answering:
            piece = piece.lstrip()
        if not piece:
            return None
        self._answering = True
        self._in_code ^= piece.count("`") % 2 == 1
        return Delta(text=piece)
