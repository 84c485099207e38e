"""Documents that replies write beside the chat and edit later: canvases, artifacts and files.

An export has only the first text and the edits. A reply here shows the text as it left it.
"""

import re
from dataclasses import dataclass

from chat.transfer import limits
from chat.transfer.formats.threads import paragraphs
from memory.text.quotes import one_line

#: Why an edit is left out.
UNFIT_EDIT = "an edit to a document that could not be applied"


@dataclass(eq=False)
class SideDocument:
    title: str = ""
    #: None for prose.
    language: str | None = None
    text: str = ""

    def as_markdown(self) -> str:
        body = self.text
        if not body.strip():
            return ""
        if self.language is not None:
            fence = "`" + max(["``", *re.findall("`+", body)], key=len)
            language = re.sub(r"[^\w+#.-]", "", self.language)
            lines = body.removesuffix("\n")
            body = f"{fence}{language}\n{lines}\n{fence}"
        title = re.sub(r"[\\*`\[<]|\b_|_\b", r"\\\g<0>", one_line(self.title))
        return paragraphs([title and f"**{title}**", body])


class Allowance:
    """Keeps one chat's small edits to large documents from making text without end."""

    def __init__(self) -> None:
        self._characters = limits.MAX_EDITED_CHARACTERS

    def covers(self, text: str) -> bool:
        self._characters -= len(text)
        return self._characters >= 0
