"""Claude's conversations: a list of messages made of blocks, which in newer files is a tree."""

import re

from chat.transfer.formats import threads
from chat.transfer.formats.threads import Json, Thread, branch, moment, paragraphs, string

_PARENT = "parent_message_uuid"
_LEFT_OUT_BLOCKS = {
    "thinking": threads.REASONING,
    "tool_use": threads.TOOL,
    "tool_result": threads.TOOL,
}


def read(chat: Json) -> Thread:
    thread = Thread(
        "Claude",
        id=string(chat.get("uuid")),
        title=string(chat.get("name")),
        created_at=moment(chat.get("created_at")),
        updated_at=moment(chat.get("updated_at")),
        pinned=chat.get("is_starred") is True,
    )
    everything = chat["chat_messages"] or []
    seen = _last_seen(everything, chat.get("current_leaf_message_uuid"))
    thread.left_out[threads.OTHER_BRANCH] += len(everything) - len(seen)
    for message in seen:
        text = _text(message, thread)
        thread.add(message.get("uuid"), message.get("sender"), text, message.get("created_at"))
    return thread


def _last_seen(messages: list[Json], leaf: object) -> list[Json]:
    by_id = {message.get("uuid"): message for message in messages}
    if None in by_id or not any(_PARENT in one for one in messages):
        return messages
    # A message from before parents were recorded follows the one above it. A reply without a
    # parent shows that the chat is that old; in any other, a null parent marks a root.
    old = any(one.get("sender") == "assistant" and not one.get(_PARENT) for one in messages[1:])
    parents = {
        id: message.get(_PARENT) or (above if old or _PARENT not in message else None)
        for (id, message), above in zip(by_id.items(), [None, *by_id], strict=False)
    }
    times = {id: message.get("created_at") for id, message in by_id.items()}
    return [by_id[id] for id in branch(parents, leaf, times)]


def _text(message: Json, thread: Thread) -> str:
    content = message.get("content") or []
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    texts = []
    for block in blocks:
        if block.get("type") in ("text", "voice_note"):
            texts.append(string(block.get("text")))
        elif artifact := _artifact(block):
            texts.append(artifact)
        elif reason := _LEFT_OUT_BLOCKS.get(block.get("type", "")):
            thread.left_out[reason] += 1
    text = paragraphs(texts) or string(message.get("text"))
    # A copy of the reasoning is not the reply.
    if any(text == block.get("thinking") for block in blocks):
        text = ""

    attachments = message.get("attachments") or []
    documents = [
        f"[Attachment: {string(one.get('file_name')) or 'pasted text'}]\n\n{words}"
        for one in attachments
        if (words := string(one.get("extracted_content")))
    ]
    attached = attachments or message.get("files")
    return paragraphs([text, *documents]) or (threads.ATTACHMENT if attached else "")


def _artifact(block: Json) -> str:
    """Return the document that a reply showed beside its text, if the block makes one."""
    if (block.get("type"), block.get("name")) != ("tool_use", "artifacts"):
        return ""
    details = block.get("input") or {}
    body = string(details.get("content"))
    if not body or details.get("type") == "text/markdown":
        return body
    fence = "`" + max(["``", *re.findall("`+", body)], key=len)
    return f"{fence}{string(details.get('language'))}\n{body}\n{fence}"
