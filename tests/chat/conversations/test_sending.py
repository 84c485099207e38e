from zoneinfo import ZoneInfo

import pytest
from django.db import IntegrityError
from django.urls import reverse
from django.utils import timezone

from chat.conversations.new_chats import start_conversation
from chat.models import Conversation, Exchange
from chat.replies import exchanges
from chat.replies.titles import title_from
from tests.support.chat_fixtures import logged

pytestmark = pytest.mark.django_db


def send(client, conversation, message, key="", **options):
    url = reverse("chat:send", args=[conversation.id]) if conversation else reverse("chat:start")
    return client.post(url, {"message": message, "key": key}, **options)


def test_first_message_makes_a_chat_with_an_automatic_title(owner_client, answer):
    response = send(owner_client, None, "  How do I\nprune roses?")

    conversation = Conversation.objects.get()
    assert response.url == conversation.get_absolute_url()
    assert conversation.title == conversation.history.title == "How do I prune roses?"
    answer(conversation)
    conversation.refresh_from_db()
    assert conversation.title_is_automatic
    assert conversation.title_turn == conversation.history.turns.get()


@pytest.mark.parametrize("message", ["word " * 100, "x" * 5000, "北京" * 100])
def test_long_first_message_gives_a_short_title(message):
    title = title_from(message)
    assert 40 < len(title) <= 60
    assert title.endswith("…")


def test_repeated_submit_sends_once_even_after_the_reply(owner_client, answer):
    send(owner_client, None, "Hello", key="same")
    send(owner_client, None, "Hello", key="same")
    answer(Conversation.objects.get())
    send(owner_client, None, "Hello", key="same")

    assert logged(Conversation.objects.get()) == [["Hello", "Noted."]]
    assert not Exchange.objects.exists()


def test_same_text_under_a_new_key_is_a_new_message(owner_client, conversation):
    send(owner_client, conversation, "Again", key="one")
    send(owner_client, conversation, "Again", key="two")
    assert conversation.exchanges.count() == 2


def test_two_people_with_one_key_get_separate_chats(client, owner, stranger):
    for user in (owner, stranger):
        client.force_login(user)
        send(client, None, "Hello", key="same")
    assert owner.conversations.get() != stranger.conversations.get()


def test_a_key_never_leads_into_a_chat_that_someone_else_holds(owner, stranger):
    chat = start_conversation(owner, "same", "Hello")
    chat.exchanges.all().delete()
    # As an import of the same id would have it.
    Conversation.objects.update(owner=stranger)

    with pytest.raises(IntegrityError):
        start_conversation(owner, "same", "Hello")
    assert not Exchange.objects.exists()


@pytest.mark.parametrize("blank", ["", " \r\n\t", "\x00", "\u200b\u00a0\ufeff"])
def test_blank_message_is_not_sent(owner_client, blank):
    response = send(owner_client, None, blank)
    assert response.status_code == 400
    assert "Write a message first." in response.text
    assert not Conversation.objects.exists()


def test_long_message_with_no_room_left_is_refused_and_stays_in_the_box(
    owner_client, provider, settings
):
    settings.LONGTHREAD_FILES_MB = 0
    message = "<b>rose</b> " * 9000
    response = send(owner_client, None, message)

    assert response.status_code == 400
    assert "kept as a file. Your files take" in response.text
    assert response.text.count("&lt;b&gt;rose") == 9000
    assert not Conversation.objects.exists()


def test_message_is_stored_as_typed_but_for_nul(owner_client, conversation):
    send(owner_client, conversation, "    indented\r\nnul\x00 gone ")
    assert conversation.exchanges.get().message == "    indented\nnul gone "


def test_lone_surrogate_breaks_nothing(owner_client, conversation):
    url = reverse("chat:send", args=[conversation.id])
    owner_client.post(url, "message=a%ED%A0%80b", content_type="application/x-www-form-urlencoded")
    assert conversation.exchanges.get().message.replace("\ufffd", "") == "ab"


def test_sending_too_fast_says_how_long_to_wait(owner_client, conversation, settings):
    settings.LONGTHREAD_RATE_LIMIT = 1
    send(owner_client, conversation, "One")
    response = send(owner_client, conversation, "Two", headers={"Accept": "application/json"})

    assert response.status_code == 429
    assert f"{response['Retry-After']} s" in response.json()["error"]
    assert conversation.exchanges.count() == 1


def test_line_of_waiting_messages_has_a_limit(owner_client, conversation, monkeypatch):
    monkeypatch.setattr(exchanges, "MOST_WAITING", 2)
    statuses = [send(owner_client, conversation, "Hello").status_code for _ in range(3)]
    assert statuses == [302, 302, 429]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_model_is_told_the_date_where_the_person_is(owner_client, answer, provider, zone):
    owner_client.post(reverse("chat:start"), {"message": "Hello", "time_zone": zone})
    conversation = Conversation.objects.get()
    answer(conversation)
    url = reverse("chat:send", args=[conversation.id])
    owner_client.post(url, {"message": "Again", "time_zone": "../etc/passwd"})
    answer(conversation)

    today = f"Today is {timezone.localdate(timezone=ZoneInfo(zone)):%A %Y-%m-%d}."
    first, second = (request.messages for request in provider.requests)
    assert [today in message["content"] for message in first] == [True, False]
    assert [today in message["content"] for message in second] == [False, True, False]
