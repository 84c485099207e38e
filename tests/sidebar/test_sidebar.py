import re
from html import unescape

import pytest
from django.utils import timezone

from chat.conversations.starting import open_conversation
from chat.models import Conversation, Exchange, Reply
from chat.replies import claims, exchanges
from chat.sidebar import listing
from memory.models import History, Turn

pytestmark = pytest.mark.django_db


@pytest.fixture
def url(conversation):
    return conversation.get_absolute_url()


def test_sidebar_pages_through_chats_of_one_instant(owner_client, owner, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_CHATS", 3)
    for number in range(8):
        open_conversation(owner, f"Topic {number}")
    Conversation.objects.update(active_at=timezone.now())

    pages = [owner_client.get("/").text]
    while more := re.search(r'hx-get="(/c/\?[^"]+)"', pages[-1]):
        pages.append(owner_client.get(unescape(more[1])).text)
    assert len(pages) == 3
    assert sorted(re.findall(r"Topic (\d)", "".join(pages))) == list("01234567")


@pytest.mark.parametrize("what", ["chat", "user"])
def test_deleting_leaves_nothing(owner_client, owner, conversation, url, what):
    exchanges.send(conversation, "a", "One")
    claims.finish(claims.claim_next(conversation.id), "Done", Reply())
    exchanges.send(conversation, "b", "Two")

    owner_client.post(f"{url}delete/") if what == "chat" else owner.delete()
    for model in (Conversation, Exchange, Reply, History, Turn):
        assert not model.objects.exists()
