"""Recognizing a conversation by its shape, and reading it."""

from typing import Any

from chat.transfer.documents import is_message
from chat.transfer.formats import chatgpt, claude, longthread, open_webui, plain
from chat.transfer.formats.threads import Thread
from chat.transfer.limits import BadChat


class NotAChat(BadChat):
    """`advice` says what to import instead, should the file hold nothing else."""

    def __init__(self, advice: str = "") -> None:
        super().__init__("not a conversation in a known format")
        self.advice = advice


Document = Thread | longthread.SavedChat | longthread.SavedFile | longthread.Heading


def read_document(document: object) -> Document:
    """Raises BadChat for a document to skip, and BadFile if the rest can't be read either."""
    if isinstance(document, BadChat):
        raise document
    try:
        return _read(document)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        raise BadChat("not in the shape that its format has") from None


def _read(document: Any) -> Document:
    match document:
        case {"mapping": _}:
            return chatgpt.read(document)
        case {"chat_messages": _}:
            return claude.read(document)
        case {"chat": dict()} | {"history": dict()}:
            return open_webui.read(document)
        case {"turns": _, "next_number": _}:
            return longthread.SavedChat.model_validate(document)
        case {"file": str(), "slices": _} | {"file": str(), "text": _}:
            return longthread.SavedFile.model_validate(document)
        case {"format": longthread.FORMAT}:
            return longthread.read_heading(document)
        case {"data_files": list()}:
            raise NotAChat(claude.MANIFEST_ADVICE)
        case {"messages": list()}:
            return plain.read(document)
        case list() if any(map(is_message, document)):
            return plain.read({"messages": document})
    raise NotAChat
