import pytest
from playwright.sync_api import expect

from chat.conversations.new_chats import open_conversation
from memory.log import append_turn
from memory.recall.indexer import index_next
from tests.browser.test_chat import box, button, say
from tests.support.browser_fixtures import assert_accessible
from tests.support.fake_provider import Gate
from tests.support.memory_fixtures import exchange, fill


def _make_long_chat(username):
    from django.contrib.auth.models import User

    chat = open_conversation(User.objects.get(username=username), "Accounts")
    fill(chat.history, 30, defer=True)
    append_turn(chat.history, exchange("Pay <b>INV-2291-B</b> soon."))
    while index_next():
        pass
    fill(chat.history, 9000, defer=True)
    return chat.get_absolute_url()


@pytest.fixture
def long_chat(site, person):
    return site.call(_make_long_chat, person.username)


def test_search_by_keyboard_lands_on_a_turn_9000_back(site, person, page, long_chat):
    person.open(page).keyboard.press("ControlOrMeta+k")
    page.keyboard.type("fact")
    results = page.get_by_role("dialog").get_by_role("link")
    expect(results).to_have_count(20)
    expect(page.get_by_role("dialog")).to_contain_text("Indexing is behind: 8,800 turns")
    assert_accessible(page)
    page.keyboard.press("ArrowDown")
    expect(results.first).to_be_focused()
    button(page, "Show more results").press("Enter")
    expect(results.nth(20)).to_be_focused()

    page.keyboard.press("ControlOrMeta+k")
    page.keyboard.type("inv-2291-b")
    expect(results).to_contain_text(["Pay <b>INV-2291-B</b> soon."])
    expect(page.locator("mark")).to_have_text("INV-2291-B")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site.url}{long_chat}?turn=30")
    expect(page.locator("#turn-30")).to_be_in_viewport()


def test_message_just_sent_is_found_with_no_worker(person, page):
    say(person.open(page), "我们下周去北京")
    expect(page.locator("main .prose")).to_have_text("Noted.")
    button(page, "Search chats").click()
    page.keyboard.type("北京")
    expect(page.locator(".search__snippet mark")).to_have_text("北京")
    page.keyboard.press("Escape")
    expect(button(page, "Search chats")).to_be_focused()


def test_escape_stops_a_reply_unless_it_has_other_work(site, person, page):
    site.script("Go", ["So far", Gate()])
    stops = []
    page.on("request", lambda request: "/stop/" in request.url and stops.append(request))
    say(person.open(page), "Go")
    expect(page.locator("main .prose")).to_have_text("So far")

    box(page).dispatch_event("keydown", {"key": "Escape", "isComposing": True})
    page.get_by_label("Chat options").click()
    page.keyboard.press("Escape")
    page.keyboard.press("ControlOrMeta+/")
    expect(page.get_by_role("dialog")).to_contain_text("Stop the reply")
    assert_accessible(page)
    page.keyboard.press("Escape")
    assert not stops

    box(page).press("Escape")
    expect(page.locator("main")).to_contain_text("Stopped")
    page.keyboard.press("ControlOrMeta+Shift+O")
    expect(page).to_have_url(f"{site.url}/")
