"""Open WebUI's conversations: a tree of messages, with or without a wrapper around it."""

import re

from chat.transfer.formats import threads
from chat.transfer.formats.threads import Json, Thread, branch, moment, paragraphs, string, text_of

_FOLDED = re.compile(
    r'<details\s+type="(reasoning|tool_calls|code_interpreter)".*?(?:</details>|\Z)\s*'
    r"|\A\s*<(think)>.*?(?:</think>|\Z)\s*",
    re.DOTALL,
)


def read(wrapper: Json) -> Thread:
    chat = wrapper.get("chat") or wrapper
    history = chat.get("history") or {}
    if tree := history.get("messages"):
        path = branch(
            {id: message.get("parentId") for id, message in tree.items()},
            history.get("currentId"),
            {id: message.get("timestamp") for id, message in tree.items()},
        )
    else:
        tree = {one.get("id") or at: one for at, one in enumerate(chat.get("messages") or [])}
        path = list(tree)
    thread = Thread(
        "Open WebUI",
        id=_lasting_id(wrapper, chat, tree),
        title=string(wrapper.get("title") or chat.get("title")),
        created_at=moment(wrapper.get("created_at")) or moment(chat.get("timestamp")),
        updated_at=moment(wrapper.get("updated_at")),
        pinned=wrapper.get("pinned") is True,
        archived=wrapper.get("archived") is True,
    )
    thread.left_out[threads.OTHER_BRANCH] += len(tree) - len(path)
    for id in path:
        message = tree[id]
        thread.add(id, message.get("role"), _text(message, thread), message.get("timestamp"))
    return thread


def _lasting_id(wrapper: Json, chat: Json, tree: Json) -> str:
    """Name the chat by its first message, since Open WebUI changes a chat's id on import."""
    roots = [
        (string(message.get("timestamp")), string(id))
        for id, message in tree.items()
        if not message.get("parentId")
    ]
    at, id = min(roots, default=("", ""))
    # Files made by converters number the messages of every chat alike.
    if len(id) < len("00000000-0000-0000"):
        return ""
    # A clone has the messages of its original.
    clone = string(wrapper.get("created_at") or "clone") if chat.get("originalChatId") else ""
    return f"{id} {at} {clone}"


def _text(message: Json, thread: Thread) -> str:
    text = text_of(message.get("content"))
    if message.get("role") != "assistant":
        return text or (threads.ATTACHMENT if message.get("files") else "")

    def leave_out(folded: re.Match[str]) -> str:
        thinking = (folded[1] or folded[2]) in ("reasoning", "think")
        thread.left_out[threads.REASONING if thinking else threads.TOOL] += 1
        return ""

    if (text := _FOLDED.sub(leave_out, text)).strip():
        return text
    texts = []
    for item in message.get("output") or []:
        if item.get("type") == "message":
            texts.append(text_of(item.get("content")))
        else:
            thinking = item.get("type") == "reasoning"
            thread.left_out[threads.REASONING if thinking else threads.TOOL] += 1
    return paragraphs(texts)
