"""ChatGPT's canvases, whose text is only in the calls to the tool that keeps them."""

import json

from chat.transfer.formats.patterns import Edit, Editor
from chat.transfer.formats.side_documents import Allowance, SideDocument
from chat.transfer.formats.threads import Json, string

_CREATE = "canmore.create_textdoc"
_UPDATE = "canmore.update_textdoc"


def writes_a_canvas(message: Json) -> bool:
    return message.get("recipient") in (_CREATE, _UPDATE)


class Canvases:
    """Those of one chat. Give it the calls in order."""

    def __init__(self) -> None:
        self._by_id: dict[str, SideDocument] = {}
        self._current = SideDocument()
        self._editor, self._allowance = Editor(), Allowance()

    def take(self, call: Json, following: Json) -> SideDocument | None:
        """Return the canvas that the call has changed. `following` may be the tool's answer."""
        answer = following if (following.get("author") or {}).get("role") == "tool" else {}
        about = (answer.get("metadata") or {}).get("canvas") or {}
        if about.get("is_failure") or _body(answer).startswith(("Failed", "Error")):
            return None
        details = _object(_body(call))
        named = about.get("textdoc_id") or _object(_body(answer)).get("textdoc_id")
        id = string(named or details.get("textdoc_id"))
        if call["recipient"] == _CREATE:
            canvas = _empty(details.get("name"), details.get("type"))
            text: str | None = string(details.get("content"))
        else:
            canvas = self._find(id, about)
            edits = _edits(details)
            text = self._editor.apply(canvas.text, edits) if edits else None
        if not (text and self._allowance.covers(text)):
            return None
        canvas.text = text
        self._by_id[id] = self._current = canvas
        return canvas

    def _find(self, id: str, about: Json) -> SideDocument:
        if id and id in self._by_id:
            return self._by_id[id]
        if self._current.text and (not id or self._by_id.get("") is self._current):
            return self._current
        # The person made this one, and the export lacks its text.
        return _empty(about.get("title"), about.get("textdoc_type"))


def _empty(name: object, kind: object) -> SideDocument:
    family, _, language = string(kind).partition("/")
    return SideDocument(string(name), language if family == "code" else None)


def _edits(details: Json) -> list[Edit]:
    updates = details.get("updates")
    if not (isinstance(updates, list) and all(isinstance(one, dict) for one in updates)):
        return []
    edits = [
        Edit(string(one.get("pattern")), string(one.get("replacement")), bool(one.get("multiple")))
        for one in updates
    ]
    return edits if all(edit.pattern for edit in edits) else []


def _body(message: Json) -> str:
    content = message.get("content") or {}
    return string(content.get("text")) or "".join(map(string, content.get("parts") or []))


def _object(text: str) -> Json:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
