"""Reading the optional list of notes that ends a model's answer."""

import re
from typing import Any

from memory.values import NoteDraft

_HEADING = re.compile(r"[#*_ ]*(?:NOTES\b[:*_ ]*(?:\(?[Nn]one\)?\.?)?|Notes[:*_ ]*)")
_NOTE = re.compile(
    r"[-*|\d. ]*(identifier|value|decision|question|answer)[^|]{0,20}\|[^|\d]{0,12}(\d{1,9}) *"
    r"\|([^|]*)\|([^|]*)\|(.+)",
    re.IGNORECASE,
)


def split_answer(answer: str) -> tuple[str, list[NoteDraft]]:
    """Return an answer's prose and its notes. A malformed note is dropped, and no prose is."""
    prose: list[str] = []
    notes: list[NoteDraft] = []
    listing = False
    for line in answer.splitlines():
        if note := _NOTE.fullmatch(line.strip().removeprefix("NOTES:")):
            kind: Any = note[1].lower()
            quote = note[5].strip(' |>"“”')
            # The transcript counts turns from 1.
            notes.append(NoteDraft(kind, note[3].strip(), note[4].strip(), quote, int(note[2]) - 1))
        elif _HEADING.fullmatch(line):
            listing = True
        elif not (listing and ("|" in line or line.startswith("```"))):
            prose.append(line)
    return "\n".join(prose).strip(), notes
