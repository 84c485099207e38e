"""ChatGPT's conversations: a tree of nodes, many of which the person never saw."""

import json
import re

from chat.transfer.formats import threads
from chat.transfer.formats.threads import Json, Thread, branch, moment, paragraphs, string

_LEFT_OUT_TYPES = {
    "thoughts": threads.REASONING,
    "reasoning_recap": threads.REASONING,
    "user_editable_context": threads.HIDDEN,
    "model_editable_context": threads.HIDDEN,
    "execution_output": threads.TOOL,
    "tether_quote": threads.TOOL,
    "tether_browsing_display": threads.TOOL,
    "system_error": threads.TOOL,
}
# Citations are spans between private-use characters or, in older chats, lenticular brackets.
_MARKER = re.compile(" ?(\ue200[^\ue200\ue201]*\ue201|【[\\d:]+†[^【】]*】)")
_STRAY_MARKS = re.compile("[\ue200-\ue206]")


def read(chat: Json) -> Thread:
    nodes = {id: node for id, node in chat["mapping"].items() if node}
    messages = {id: node["message"] for id, node in nodes.items() if node.get("message")}
    created_at = moment(chat.get("create_time"))
    thread = Thread(
        "ChatGPT",
        id=string(chat.get("conversation_id") or chat.get("id")),
        title=string(chat.get("title")),
        created_at=created_at,
        updated_at=moment(chat.get("update_time")),
        pinned=bool(chat.get("pinned_time") or chat.get("is_starred")),
        archived=chat.get("is_archived") is True,
    )
    path = branch(
        {id: node.get("parent") for id, node in nodes.items()},
        chat.get("current_node"),
        {id: message.get("create_time") for id, message in messages.items()},
    )
    for id in path:
        if not (message := messages.pop(id, None)):
            continue
        if reason := _why_unseen(message):
            thread.left_out[reason] += 1
        else:
            role = (message.get("author") or {}).get("role")
            thread.add(id, role, _text(message, role), message.get("create_time"))
    thread.left_out[threads.OTHER_BRANCH] += len(messages)
    return thread


def _why_unseen(message: Json) -> str | None:
    metadata = message.get("metadata") or {}
    if metadata.get("is_visually_hidden_from_conversation"):
        return threads.HIDDEN
    if metadata.get("is_thinking_preamble_message"):
        return threads.REASONING
    if (message.get("recipient") or "all") != "all":
        return threads.TOOL
    return _LEFT_OUT_TYPES.get((message.get("content") or {}).get("content_type", ""))


def _text(message: Json, role: object) -> str:
    content, metadata = message.get("content") or {}, message.get("metadata") or {}
    parts = content.get("parts") or [content.get("text")]
    if isinstance(parts, str):
        parts = [parts]
    text = paragraphs([string(p.get("text") if isinstance(p, dict) else p) for p in parts])
    if role == "assistant":
        return _without_markers(text, metadata.get("content_references") or [])
    attached = metadata.get("attachments") or any(isinstance(part, dict) for part in parts)
    return text or (threads.ATTACHMENT if attached else "")


def _without_markers(text: str, references: list[Json]) -> str:
    stand_ins = {one.get("matched_text"): string(one.get("alt")) for one in references}

    def replace(match: re.Match[str]) -> str:
        words = stand_ins.get(match[1]) or _named_in(match[1])
        return words and match[0].removesuffix(match[1]) + words

    return _STRAY_MARKS.sub("", _MARKER.sub(replace, text))


def _named_in(marker: str) -> str:
    """Return the word of the sentence that an `entity` marker holds."""
    kind, _, details = marker[1:-1].partition("\ue202")
    try:
        return string(json.loads(details)[1]) if kind.endswith("entity") else ""
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
