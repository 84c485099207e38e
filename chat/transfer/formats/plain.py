"""OpenAI-style lists of messages, which have no ids and seldom a title or times."""

from chat.transfer.formats import threads
from chat.transfer.formats.threads import Json, Thread, moment, string, text_of
from memory.provider.reasoning import without_reasoning


def read(chat: Json) -> Thread:
    thread = Thread(
        "OpenAI-style messages",
        id="",
        title=string(chat.get("title")),
        created_at=moment(chat.get("created_at")),
        updated_at=moment(chat.get("updated_at")),
    )
    for message in chat["messages"]:
        role, text = message.get("role"), text_of(message.get("content"))
        if role == "assistant":
            whole, text = text, without_reasoning(text)
            thread.left_out[threads.REASONING] += text != whole
        if not text and (message.get("tool_calls") or message.get("function_call")):
            thread.left_out[threads.TOOL] += 1
        else:
            thread.add(None, role, text, message.get("created_at") or message.get("timestamp"))
    return thread
