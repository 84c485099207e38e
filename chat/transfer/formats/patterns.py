"""Editing a text by an export's regular expressions.

One of those can run for ever and a thread can't be stopped, so they run in a child process. This
file is also that program, and imports only the standard library so that it starts at once.
"""

import json
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple

_PROCESSOR_SECONDS = 0.5
_SECONDS_A_CHAT = 5.0
#: Ample for an ordinary call, so that no number of those uses up a chat's time.
_SECONDS_A_CALL = 0.25
_MOST_CHARACTERS = 8_000_000


class Edit(NamedTuple):
    pattern: str
    replacement: str
    everywhere: bool


class Editor:
    """Serves one chat, whose edits share a limit on their time."""

    def __init__(self) -> None:
        self._seconds = _SECONDS_A_CHAT

    def apply(self, text: str, edits: Sequence[Edit]) -> str | None:
        """Return the text after all the edits, or None if one doesn't fit or takes too long."""
        # By far the commonest edit, whose replacement is simply the new text.
        if rewrites := [at for at, edit in enumerate(edits) if edit.pattern == ".*"]:
            text, edits = edits[rewrites[-1]].replacement, edits[rewrites[-1] + 1 :]
        if not edits:
            return text
        if self._seconds <= 0:
            return None
        self._seconds += _SECONDS_A_CALL
        began = time.monotonic()
        try:
            child = subprocess.run(
                [sys.executable, "-I", "-S", __file__],
                input=json.dumps([text, edits]).encode(),
                capture_output=True,
                timeout=self._seconds,
                check=True,
            )
        except subprocess.SubprocessError:
            return None
        finally:
            self._seconds -= time.monotonic() - began
        return str(json.loads(child.stdout))


def _edited(text: str, edit: Edit) -> str:
    flags = re.DOTALL if re.search(edit.pattern, text, re.DOTALL) else re.DOTALL | re.MULTILINE
    pieces: list[str] = []
    end = characters = 0
    for match in re.finditer(edit.pattern, text, flags):
        # A pattern that has taken all the rest also matches the nothing after it.
        if pieces and match.end() == end:
            continue
        try:
            words = match.expand(edit.replacement)
        except (re.error, IndexError):
            words = edit.replacement
        pieces += text[end : match.start()], words
        end, characters = match.end(), characters + len(words)
        if characters > _MOST_CHARACTERS:
            sys.exit("The text grows too long.")
        if not edit.everywhere:
            break
    if not pieces:
        sys.exit("The pattern matches nothing.")
    return "".join(pieces) + text[end:]


def _main() -> None:
    text, edits = json.load(sys.stdin)
    if sys.platform != "win32":
        # Its signal ends this process, even if the import has been killed meanwhile.
        signal.setitimer(signal.ITIMER_VIRTUAL, _PROCESSOR_SECONDS)
    for edit in edits:
        text = _edited(text, Edit(*edit))
    json.dump(text, sys.stdout)


if __name__ == "__main__":
    _main()
