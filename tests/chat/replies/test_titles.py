import pytest
from django.db import connections

from chat.conversations.new_chats import start_conversation
from chat.models import Conversation, Reply
from chat.replies import claims, exchanges, model_titles, revisions
from memory.forgetting import delete_turns
from memory.models import History
from tests.support.fake_provider import Answer, error

pytestmark = pytest.mark.django_db


def titles():
    return {Conversation.objects.get().title, History.objects.get().title}


def reply(chat, text="Noted."):
    return claims.finish(claims.claim_next(chat.id), text, Reply())


@pytest.fixture
def chat(owner):
    return start_conversation(owner, "a", "My code is 4417")


@pytest.mark.parametrize("answer", ["Door code", '"Door code."', "**Title:** Door code\n"])
def test_summary_model_names_the_chat(chat, provider, settings, answer):
    settings.LONGTHREAD_SUMMARY_MODEL = "small"
    provider.queue(answer)
    model_titles.name_chat(reply(chat))
    assert titles() == {"Door code"}
    assert provider.requests[0].body["model"] == "small"


def test_failure_or_junk_leaves_the_first_words(chat, provider):
    junk = ["", "...", "One\nTwo", "code code code", "long " * 30, "Sorry, I can't.", '{"a": 1}']
    provider.queue(*junk, "Write the title now", Answer("Door", "length"), error(500, "Down"))
    turn = reply(chat)
    for _ in range(len(junk) + 3):
        model_titles.name_chat(turn)
        assert titles() == {"My code is 4417"}


def test_embedded_model_and_later_turns_are_not_asked(chat, provider, settings):
    first = reply(chat)
    exchanges.send(chat, "b", "More")
    assert model_titles.deserves_title(first)
    assert not model_titles.deserves_title(reply(chat))
    settings.LONGTHREAD_EMBEDDED = True
    assert not model_titles.deserves_title(first)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("change", "title"), [("erased", ""), ("renamed", "Mine")])
def test_title_that_arrives_too_late_is_not_stored(chat, provider, change, title):
    def meanwhile(body):
        if change == "erased":
            delete_turns(chat.history, [0])
        else:
            Conversation.objects.update(title="Mine", title_is_automatic=False)
            History.objects.update(title="Mine")
        connections.close_all()
        return "Code 4417"

    provider.responder = meanwhile
    model_titles.name_chat(reply(chat))
    assert titles() == {title}


def test_title_goes_with_its_turn_and_passes_to_the_next(chat):
    reply(chat)
    exchanges.send(chat, "b", "Second")
    reply(chat)
    delete_turns(chat.history, [0])
    assert titles() == {"Second"}
    delete_turns(chat.history, [1])
    assert titles() == {""}


def test_chosen_title_outlives_the_first_turn(chat):
    reply(chat)
    Conversation.objects.update(title="Mine", title_is_automatic=False)
    delete_turns(chat.history, [0])
    assert Conversation.objects.get().title == "Mine"


def test_title_follows_a_discard_and_an_edit_and_outlasts_a_regeneration(chat, provider):
    exchanges.discard(chat, "a")
    assert titles() == {""}
    exchanges.send(chat, "b", "Typo")
    assert titles() == {"Typo"}
    revisions.edit(chat, reply(chat).pk, 0, key="c", message="Name a fruit", receipt="")
    assert titles() == {"Name a fruit"}

    provider.queue("About quinces")
    model_titles.name_chat(turn := reply(chat, "Quince"))
    assert titles() == {"About quinces"}
    revisions.regenerate(chat, turn.pk, key="d", receipt="")
    turn = reply(chat, "Pear")
    assert not model_titles.deserves_title(turn)
    assert titles() == {"About quinces"}
    revisions.delete(chat, turn.pk, "", keep_title=True)
    assert titles() == {"About quinces"}
