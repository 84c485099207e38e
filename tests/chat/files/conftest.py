import pytest

from tests.support.files import upload


@pytest.fixture
def say(owner_client, conversation, answer, provider):
    """Send a message with files, given by name. Return the text of its prompt."""

    def send(message, files=(), chat=conversation):
        ids = [upload(owner_client, name, data)["file"]["id"] for name, data in dict(files).items()]
        sent = owner_client.post(
            f"{chat.get_absolute_url()}send/", {"message": message, "file": ids}
        )
        assert sent.status_code == 302
        provider.requests.clear()
        answer(chat)
        return "\n".join(str(one["content"]) for one in provider.requests[-1].messages)

    provider.responder = lambda body: "Noted."
    return send
