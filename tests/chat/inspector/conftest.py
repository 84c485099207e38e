import uuid

import pytest

from chat.replies import exchanges


@pytest.fixture
def ask(answer, provider):
    """Send a message, have the model answer it, and return the turn."""
    provider.responder = lambda body: "Noted."

    def ask(conversation, message):
        exchanges.send(conversation, uuid.uuid4().hex, message)
        answer(conversation)
        return conversation.history.turns.latest("number")

    return ask


@pytest.fixture
def inspect(owner_client):
    def read(conversation, turn):
        response = owner_client.get(f"{conversation.get_absolute_url()}prompt/{turn.number}/")
        assert response.status_code == 200
        return " ".join(response.text.split())

    return read
