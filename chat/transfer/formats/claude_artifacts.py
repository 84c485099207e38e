"""Claude's artifacts and files: calls to tools or, in older chats, tags in a reply's text."""

import html
import re
from collections import Counter
from pathlib import PurePosixPath

from chat.transfer.formats import threads
from chat.transfer.formats.side_documents import UNFIT_EDIT, Allowance, SideDocument
from chat.transfer.formats.threads import Json, string
from memory.provider.reasoning import without_reasoning

Part = str | SideDocument

_TOOLS = ("artifacts", "create_file", "str_replace")
_LANGUAGES = {
    "text/html": "html",
    "image/svg+xml": "svg",
    "application/vnd.ant.mermaid": "mermaid",
    "application/vnd.ant.react": "jsx",
}
# Code is matched too, so that a tag which it only quotes stays.
_TAGGED = re.compile(
    r"""
    ^[ \t]*+ (?P<fence>`{3,}+(?![^\n`]*`)|~{3,}+) .*? (?:^[ \t]*+(?P=fence)[`~]*+[ \t\r]*+$|\Z)
    | `[^`\n]*+`
    | <(?P<tag>antThinking|antArtifact)\b (?P<attributes>(?:"[^"\n]*+"|[^<>"])*+) >
        (?P<body>.*?) (?:</(?P=tag)>|\Z)
    """,
    re.DOTALL | re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""\b(\w++)=(["'])(.*?)\2""")


def writes_a_document(block: Json) -> bool:
    return block.get("type") == "tool_use" and block.get("name") in _TOOLS


class Artifacts:
    """Those of one chat. Give it the replies in order."""

    def __init__(self, left_out: Counter[str]) -> None:
        self._left_out = left_out
        self._by_name: dict[str, SideDocument] = {}
        self._allowance = Allowance()

    def take(self, call: Json, following: Json) -> list[Part]:
        """Return the document that the call has changed. `following` may be the tool's answer."""
        details = call.get("input") or {}
        name = string(details.get("id") or details.get("path"))
        if following.get("is_error"):
            document = None
        elif "old_str" in details and details.get("command") not in ("create", "rewrite"):
            document = self._edit(name, string(details["old_str"]), string(details.get("new_str")))
        elif call["name"] == "artifacts":
            document = self._write(name, details, string(details.get("content")))
        else:
            path = PurePosixPath(name)
            about = {"title": path.name, "type": "file", "language": path.suffix[1:]}
            text = string(details.get("file_text") or details.get("content"))
            document = self._write(name, about, text)
        self._left_out[UNFIT_EDIT] += document is None
        return [document] if document else []

    def split(self, reply: str) -> list[Part]:
        """Return the words and the artifacts in a reply's text, without its thinking."""
        text = without_reasoning(reply)
        self._left_out[threads.REASONING] += text != reply
        parts: list[Part] = []
        end = 0
        for match in _TAGGED.finditer(text):
            if not match["tag"]:
                continue
            parts.append(text[end : match.start()].strip())
            end = match.end()
            about = {n: html.unescape(v) for n, _, v in _ATTRIBUTE.findall(match["attributes"])}
            body = match["body"].strip("\r\n")
            if match["tag"].lower() == "antthinking":
                self._left_out[threads.REASONING] += 1
            elif document := self._write(about.get("identifier", ""), about, body):
                parts.append(document)
        return [*parts, text[end:].strip() if end else text] if reply else []

    def _write(self, name: str, about: Json, text: str) -> SideDocument | None:
        """A rewrite need not say again what kind of document it is."""
        if not text:
            return None
        document = SideDocument(language="")
        if name:
            document = self._by_name.setdefault(name, document)
        kind, language = string(about.get("type")), string(about.get("language"))
        if kind or language:
            is_prose = kind == "text/markdown"
            document.language = None if is_prose else language or _LANGUAGES.get(kind, "")
        document.title, document.text = string(about.get("title")) or document.title, text
        return document

    def _edit(self, name: str, old: str, new: str) -> SideDocument | None:
        document = self._by_name.get(name)
        if not (document and old and self._allowance.covers(document.text)):
            return None
        if old not in document.text:
            return None
        document.text = document.text.replace(old, new, 1)
        return document
