"""Turning what only ChatGPT's own page can draw into Markdown."""

import json
import re
from urllib.parse import quote

from chat.transfer.formats.threads import Json, string
from memory.text.fences import code_blocks

# Citations are spans between private-use characters or, in older chats, lenticular brackets.
_MARKER = re.compile(" ?(\ue200[^\ue200\ue201]*\ue201|【[\\d:]+†[^【】]*】)")
_STRAY_MARKS = re.compile("[\ue200-\ue206]")
_DIRECTIVE = re.compile(
    r"""
    (?<![`:]) :{3,}+writing (?:\{(?P<attributes>(?:"[^"\n]*+"|[^{}"\n])*+)\}|$) [ \t]*+\r?\n?
    | ^:{3,}+(?P<other>[a-z])
    | (?:^|\n|(?<!:)) :{3,}+ [ \t\r]*+$
    """,
    re.MULTILINE | re.VERBOSE,
)
_SHOWN_ATTRIBUTE = re.compile(r'\b(title|recipient|subject)="([^"]+)"')
_LABELS = {"title": "", "recipient": "To: ", "subject": "Subject: "}


def as_markdown(reply: str, references: list[Json]) -> str:
    by_marker = {one.get("matched_text"): one for one in references}

    def replace(match: re.Match[str]) -> str:
        words = _words_for(match[1], by_marker.get(match[1], {}))
        return words and match[0].removesuffix(match[1]) + words

    return _without_writing_fences(_STRAY_MARKS.sub("", _MARKER.sub(replace, reply)))


def _words_for(marker: str, reference: Json) -> str:
    kind, _, details = marker[1:-1].partition("\ue202")
    stand_in = string(reference.get("alt"))
    if kind == "url":
        label, _, target = details.partition("\ue202")
        return _link(label, target.partition("\ue202")[0], reference) or stand_in or label
    if stand_in or not kind.endswith("entity"):
        return stand_in
    try:
        return string(json.loads(details)[1])
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


def _link(label: str, target: str, reference: Json) -> str:
    """The target is an address, or else names a search result whose address the reference has."""
    item = reference.get("item") or {}
    for address in map(string, [target, item.get("url"), *(reference.get("safe_urls") or [])]):
        if address.startswith(("https://", "http://", "mailto:")):
            words = re.sub(r"[\\\[\]]", r"\\\g<0>", label or address)
            escaped = re.sub(r"[\s()<>]", lambda match: quote(match[0]), address.strip())
            return f"[{words}]({escaped})"
    return ""


def _without_writing_fences(text: str) -> str:
    """Keep what a `:::writing` block holds, under its title or its subject."""
    if ":::writing" not in text:
        return text
    code = code_blocks(text)[::-1]
    #: For each block that is open, whether it is one of writing.
    opened: list[bool] = []

    def replace(match: re.Match[str]) -> str:
        while code and code[-1].end <= match.start():
            code.pop()
        if code and code[-1].start <= match.start():
            return match[0]
        if match["other"]:
            opened.append(False)
            return match[0]
        if "writing" not in match[0]:
            # What follows must not run on in the block's last paragraph.
            runs_on = text[match.end() : match.end() + 2].strip()
            return "\n" * bool(runs_on) if opened and opened.pop() else match[0]
        opened.append(True)
        shown = _SHOWN_ATTRIBUTE.findall(match["attributes"] or "")
        apart = not match.start() or text.endswith("\n\n", 0, match.start())
        return "\n" * (not apart) + "".join(f"**{_LABELS[n]}{v.strip()}**\n\n" for n, v in shown)

    return _DIRECTIVE.sub(replace, text)
