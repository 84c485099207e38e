import pytest
from django.db import OperationalError

from chat.markdown import kept
from chat.markdown.models import RenderedTurn
from memory.forgetting import delete_history, delete_turns, replace_turn
from memory.log import append_turn
from memory.values import Message

pytestmark = pytest.mark.django_db


def heavy(word):
    reply = f"**{word}** $x^2$\n```python\nimport os\n```"
    return [Message("user", "```sh\nls\n```"), Message("assistant", reply)]


@pytest.fixture
def view(client, owner, conversation):
    client.force_login(owner)
    return lambda: client.get(conversation.get_absolute_url()).text


@pytest.fixture
def turn(conversation):
    return append_turn(conversation.history, heavy("Quince"))


def test_second_view_renders_nothing(view, turn, monkeypatch):
    view()
    monkeypatch.setattr(kept, "render_markdown", None)
    monkeypatch.setattr(kept, "render_said", None)
    assert "<strong>Quince</strong>" in view()


def test_plain_turn_is_not_stored_twice(view, conversation):
    append_turn(conversation.history, [Message("user", "Hi"), Message("assistant", "*Hello*")])
    assert "<em>Hello</em>" in view()
    assert not RenderedTurn.objects.exists()


def test_another_renderers_work_is_replaced(view, turn):
    RenderedTurn.objects.create(turn=turn, version="older", html=["Stale", "Stale"])
    assert "Stale" not in view()
    assert RenderedTurn.objects.get().version == kept.renderer_version()


@pytest.mark.parametrize(
    "erase",
    [
        lambda turn: delete_turns(turn.history, [turn.number]),
        lambda turn: replace_turn(turn, heavy("Plum")),
        lambda turn: delete_history(turn.history),
    ],
    ids=["delete", "edit", "delete the chat"],
)
def test_erasure_reaches_it(view, turn, erase):
    view()
    assert RenderedTurn.objects.exists()
    erase(turn)
    assert not RenderedTurn.objects.exists()


def test_turn_deleted_while_it_was_rendered_is_not_kept(turn):
    delete_turns(turn.history, [turn.number])
    kept.render_turns([turn])
    assert not RenderedTurn.objects.exists()


def test_page_is_shown_although_nothing_can_be_written(view, turn, monkeypatch):
    def refuse(*_, **__):
        raise OperationalError("database is locked")

    monkeypatch.setattr(RenderedTurn.objects, "bulk_create", refuse)
    assert "<strong>Quince</strong>" in view()
