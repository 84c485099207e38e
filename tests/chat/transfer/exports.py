"""Small exports in each product's shape, and ways to import them."""

import json
import uuid
from zipfile import ZIP_DEFLATED, ZipFile

from chat.models import Conversation
from chat.transfer.exports import account_as_json
from tests.support.chat_fixtures import logged

MARCH_2023 = 1_678_000_000


def numbered(turns, topic="Question"):
    return [text for number in range(turns) for text in (f"{topic} {number}", f"Answer {number}")]


def _speakers(texts):
    return ((at, ("user", "assistant")[at % 2], text) for at, text in enumerate(texts))


def node(parent, role, text="", *, at=None, content=None, **more):
    content = content or {"content_type": "text", "parts": [text]}
    message = {"author": {"role": role}, "content": content, "create_time": at, **more}
    return {"parent": parent, "message": message}


def chatgpt(texts, id="chat-1", title="Garden"):
    mapping = {"-1": {"parent": None, "message": None}}
    for at, role, text in _speakers(texts):
        mapping[str(at)] = node(str(at - 1), role, text, at=MARCH_2023 + 60.5 * at)
    return {
        "id": id,
        "title": title,
        "create_time": MARCH_2023,
        "mapping": mapping,
        "current_node": str(len(texts) - 1),
    }


def claude(texts, id="chat-1", title="Garden"):
    messages = [
        {
            "uuid": f"m{at}",
            "sender": role.replace("user", "human"),
            "text": text,
            "content": [{"type": "text", "text": text}],
            "created_at": "2023-03-05T07:06:40Z",
        }
        for at, role, text in _speakers(texts)
    ]
    return {"uuid": id, "name": title, "chat_messages": messages}


def open_webui(texts, id="chat-1", title="Garden"):
    """Like the real thing, it gives the chat another id each time, and its messages the same."""
    ids = [None, *(str(uuid.uuid5(uuid.NAMESPACE_OID, f"{id} {at}")) for at in range(len(texts)))]
    messages = {
        ids[at + 1]: {"parentId": ids[at], "role": role, "content": text, "timestamp": MARCH_2023}
        for at, role, text in _speakers(texts)
    }
    chat = {
        "history": {"messages": messages, "currentId": ids[-1]},
        "timestamp": MARCH_2023 * 1000,
    }
    return {"id": str(uuid.uuid4()), "title": title, "chat": chat}


def plain(texts, id=None, title=None):
    return {"messages": [{"role": role, "content": text} for _, role, text in _speakers(texts)]}


def zipped(path, files):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return path


def chats_of(user):
    """The text of each chat's turns, in the order in which the chats came in."""
    return [logged(chat) for chat in Conversation.objects.filter(owner=user).order_by("history")]


def exported(user):
    return json.loads("".join(account_as_json(user)))
