import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat.conversations.new_chats import open_conversation
from chat.models import Conversation
from chat.replies import exchanges
from chat.search import titles, turns, unindexed
from chat.search.snippets import mark, snippet
from memory.forgetting import delete_history, delete_turns, replace_turn
from memory.log import append_turn, open_history
from memory.models import History
from memory.recall.indexer import index_next
from tests.support.memory_fixtures import exchange, fill

pytestmark = pytest.mark.django_db


def index():
    while index_next():
        pass


@pytest.fixture(params=["indexed", "no worker"])
def settle(request):
    return index if request.param == "indexed" else lambda: None


@pytest.fixture
def search(owner_client):
    return lambda query, **more: owner_client.post("/search/", {"query": query, **more}).json()


def links(answer):
    return re.findall(r'href="(/c/[^"]+)"', answer["html"])


def marks(answer):
    return [unescape(text) for text in re.findall(r"<mark>(.*?)</mark>", answer["html"])]


def all_links(search, query, part):
    answer = search(query, part=part)
    found = links(answer)
    while more := re.search(r'data-skip="(\d+)"', answer["html"]):
        answer = search(query, part=part, skip=more[1])
        found += links(answer)
    return found


@pytest.mark.parametrize(
    ("said", "query", "marked"),
    [
        ("Pay invoice INV-2291-B today.", "inv-2291-b", ["INV-2291-B"]),
        ("We met at the Café Zoë.", "CAFE zoe", ["Café Zoë"]),
        ("We met at the cafe.", "cafe\u0301", ["cafe"]),
        ("我们下周去北京开会。", "北京", ["北京"]),
        ("我的猫很可爱", "猫", ["猫"]),
        ("Он живёт в Москве.", "москве", ["Москве"]),
        ("She planted tulips.", "planting tulip", ["planted tulips"]),
        ("To be or not to be", "not to be", ["not to be"]),
    ],
)
def test_words_are_found_and_marked(search, conversation, settle, said, query, marked):
    fill(conversation.history, 3)
    append_turn(conversation.history, exchange(said, "Fine."))
    append_turn(conversation.history, exchange("Pay INV-2291-C in 南京.", "Fine."))
    settle()
    answer = search(query)
    assert links(answer) == [f"{conversation.get_absolute_url()}?turn=3"]
    assert marks(answer) == marked


def test_text_stays_text(search, owner, settle):
    chat = open_conversation(owner, "<i>Tulips</i>")
    append_turn(chat.history, exchange("<img src=x> tulips & </mark>{{ 7 }}"))
    settle()
    html = search("tulips")["html"]
    assert "&lt;img src=x&gt; <mark>tulips</mark> &amp; &lt;/mark&gt;{{ 7 }}" in html
    assert "&lt;i&gt;<mark>Tulips</mark>&lt;/i&gt;" in html
    assert "<i>" not in html


def test_snippet_shows_where_the_words_stand_together(search, conversation, settle):
    said = "Tulips. " + "Filler goes here. " * 14 + "The tulips are purple."
    append_turn(conversation.history, exchange(said))
    settle()
    assert marks(search("purple tulips")) == ["tulips", "purple"]


def test_other_peoples_chats_and_api_subjects_are_never_found(search, owner, stranger, settle):
    theirs = open_conversation(stranger, "Tulips")
    append_turn(theirs.history, exchange("Tulips"))
    exchanges.send(theirs, "k", "Tulips")
    append_turn(open_history(owner, History.Kind.SUBJECT, "s", title="Tulips"), exchange("Tulips"))
    settle()
    answer = search("tulips")
    assert not answer["html"].strip()
    assert answer["summary"].startswith("Nothing found")


@pytest.mark.parametrize("how", ["turn", "edit", "chat"])
def test_erased_text_is_not_found(search, conversation, settle, how):
    turn = append_turn(conversation.history, exchange("Tulips"))
    settle()
    assert links(search("tulips"))
    if how == "turn":
        delete_turns(conversation.history, [0])
    elif how == "edit":
        replace_turn(turn, exchange("Roses"))
    else:
        delete_history(conversation.history)
    assert not links(search("tulips"))


def test_message_still_awaiting_its_reply_is_found(search, conversation):
    exchanges.send(conversation, "k", "Tulips?")
    assert links(search("tulips")) == [conversation.get_absolute_url()]


def test_archived_chat_is_found_and_said_to_be_archived(search, conversation, settle):
    append_turn(conversation.history, exchange("Tulips"))
    Conversation.objects.update(archived=True)
    settle()
    assert "Archived" in search("tulips")["html"]


def test_backlog_too_large_to_read_is_owned_up_to(search, owner, conversation, monkeypatch):
    monkeypatch.setattr(unindexed, "MOST_TURNS", 4)
    fill(conversation.history, 10)
    fill(open_history(owner, History.Kind.SUBJECT, "s"), 5)
    answer = search("fact")
    assert len(links(answer)) == 4
    assert "Indexing is behind: 6 turns" in answer["html"]
    index()
    assert "Indexing" not in search("fact")["html"]


@pytest.mark.parametrize("fresh", [0, 2, 3, 7])
def test_paging_meets_every_turn_once_newest_first(search, conversation, monkeypatch, fresh):
    monkeypatch.setattr(turns, "PAGE_TURNS", 3)
    fill(conversation.history, 9 - fresh)
    index()
    fill(conversation.history, fresh)
    found = all_links(search, "fact", "turns")
    assert [int(link.split("=")[1]) for link in found] == list(range(9))[::-1]


def test_paging_meets_every_title_once(search, owner):
    chats = [open_conversation(owner, "Trip") for _ in range(2 * titles.PAGE_TITLES + 1)]
    assert all_links(search, "trip", "titles") == [one.get_absolute_url() for one in chats[::-1]]


@pytest.mark.parametrize(
    ("title", "query", "marked"),
    [
        ("Garden plans", "pla GARD", ["Gard", "pla"]),
        ("Große Straße", "strasse", ["Straße"]),
        ("Cafe\u0301 list", "café", ["Cafe\u0301"]),
        ("去北京的trip", "北京 trip", ["北京", "trip"]),
        ("서울여행", "여행", ["여행"]),
        ("Garden plans", "den", []),
    ],
)
def test_title_is_found_by_how_its_words_begin(search, owner, title, query, marked):
    open_conversation(owner, title)
    assert marks(search(query)) == marked


@pytest.mark.parametrize("query", ["?!", "🙂", "%", "\u0301", "x " * 249])
def test_odd_query_finds_nothing(search, conversation, settle, query):
    fill(conversation.history, 1)
    settle()
    assert not links(search(query))


@pytest.mark.parametrize(
    "fields",
    [{"query": " "}, {"query": "x" * 501}, {"query": "\x00"}, {"query": "a", "skip": "-1"}],
)
def test_bad_search_is_refused_with_a_reason(owner_client, fields):
    response = owner_client.post("/search/", fields)
    assert response.status_code == 400
    assert response.json()["error"]


def test_search_needs_signing_in(client):
    assert client.post("/search/", {"query": "a"}).url.startswith("/accounts/login/")


@given(st.text("ab -\n", min_size=1, max_size=600), st.data())
def test_marking_never_alters_the_text(text, data):
    starts = data.draw(st.lists(st.integers(0, len(text) - 1), min_size=1))
    spans = [(start, min(start + 3, len(text))) for start in starts]
    assert "".join(piece.text for piece in mark(text, spans)) == text
    pieces = snippet(text, spans)
    assert "".join(piece.text for piece in pieces).strip("…") in text
    assert any(piece.marked for piece in pieces)
