import re
from datetime import datetime

import pytest
from playwright.sync_api import expect

from chat.conversations.new_chats import open_conversation
from chat.models import Conversation
from tests.browser.test_chat import button, say
from tests.support.browser_fixtures import assert_accessible


def _make_dated_chats(username, chats):
    from django.contrib.auth.models import User

    owner, urls = User.objects.get(username=username), []
    for title, at in chats:
        chat = open_conversation(owner, title)
        Conversation.objects.filter(id=chat.id).update(active_at=at)
        urls.append(chat.get_absolute_url())
    return urls


@pytest.fixture
def old_chats(site, person):
    chats = [
        [title, f"2020-03-1{day}T12:00Z"] for day, title in enumerate(["Ants", "Bees", "Cats"])
    ]
    return site.call(_make_dated_chats, person.username, chats)


def expect_list(page, *lines):
    expect(page.locator("#chats li")).to_have_text(lines)


def row(page, title):
    return page.locator("#chats li", has_text=title)


def choose(page, title, action):
    row(page, title).get_by_role("button").click()
    button(page, action).click()


def choose_in_header(page, action):
    page.get_by_label("Chat options").click()
    button(page, action).click()


def test_groups_follow_the_readers_days_and_go_on_across_pages(site, person, new_page):
    chats = [
        ["After midnight", "2025-06-19T15:01Z"],
        ["Before midnight", "2025-06-19T14:59Z"],
        *([f"Week {number}", "2025-06-15T00:00Z"] for number in range(55)),
        ["Month", "2025-06-01T00:00Z"],
        ["Spring", "2025-03-31T16:00Z"],
    ]
    site.call(_make_dated_chats, person.username, chats)
    page = new_page(timezone_id="Asia/Tokyo")
    page.clock.set_fixed_time(datetime.fromisoformat("2025-06-20T01:00Z"))
    person.open(page)
    expect(page.locator("#chats a")).to_have_count(50)
    page.locator("#chats").evaluate("list => list.scrollTop = list.scrollHeight")

    expect(page.locator("#chats a")).to_have_count(59)
    expect(page.locator("#chats h2")).to_have_text(
        ["Today", "Yesterday", "Previous 7 days", "Previous 30 days", "April 2025"]
    )


def test_chat_written_in_moves_to_the_top_below_the_pinned(person, page, old_chats):
    person.open(page, old_chats[0])
    choose(page, "Bees", "Pin chat")
    expect_list(page, "Pinned", "Bees", "March 2020", "Cats", "Ants")
    say(page, "Hello")
    expect_list(page, "Pinned", "Bees", "Today", "Ants", "March 2020", "Cats")
    choose(page, "Bees", "Unpin chat")
    expect_list(page, "Today", "Ants", "March 2020", "Cats", "Bees")


def test_renaming_by_keyboard_reaches_every_tab_of_the_chat(person, page, old_chats):
    other = person.open(page.context.new_page(), old_chats[1])
    person.open(page, old_chats[1])
    options = page.locator("#chats [aria-current] + button")
    options.press("Enter")
    assert_accessible(page)
    page.keyboard.press("Enter")
    assert_accessible(page)
    page.keyboard.type("<b>Wasps</b>\n")

    for tab in (page, other):
        expect_list(tab, "March 2020", "Cats", "<b>Wasps</b>", "Ants")
        expect(tab.locator("h1")).to_have_text("<b>Wasps</b>")
        expect(tab).to_have_title("<b>Wasps</b> · Longthread")
    expect(options).to_be_focused()


def test_refused_title_stays_in_the_dialog_with_the_reason(person, page, old_chats):
    page.expected_errors.append("400")
    choose(person.open(page), "Ants", "Rename")
    page.keyboard.type("  \n")
    expect(page.get_by_role("dialog")).to_contain_text("Give the chat a title.")


def test_title_from_the_server_is_shown_everywhere(person, page, old_chats):
    # Left unanswered, so that only the event can bring the title.
    page.route("**/row/", lambda route: None)
    person.open(page, old_chats[0])
    for title, shown in [("Made", "Made"), ("", "Untitled chat")]:
        page.evaluate(
            "title => document.dispatchEvent(new CustomEvent('chat:title', {detail: {title}}))",
            title,
        )
        expect(page.locator("h1, #chats [aria-current]")).to_have_text([shown, shown])
        expect(page).to_have_title(f"{shown} · Longthread")


def test_archived_chat_comes_back_when_restored_or_written_in(person, page, old_chats):
    person.open(page, old_chats[0])
    choose(page, "Bees", "Archive")
    choose_in_header(page, "Archive")
    expect_list(page, "March 2020", "Cats")
    expect(page.locator("header").get_by_text("Archived")).to_be_visible()
    say(page, "Hello")
    expect_list(page, "Today", "Ants", "March 2020", "Cats")
    expect(page.locator("header").get_by_text("Archived")).to_be_hidden()

    page.get_by_text(person.username).click()
    page.get_by_role("link", name="Archived chats").click()
    expect(page.locator("main li")).to_contain_text(["Bees"])
    assert_accessible(page)
    button(page, "Restore").click()
    expect(page.locator("main")).to_contain_text("Nothing is archived")


def test_deleting_another_chat_on_a_phone_keeps_the_drawer_and_page(person, new_page, old_chats):
    page = person.open(new_page(viewport={"width": 360, "height": 700}), old_chats[0])
    button(page, "Show chats").click()
    choose(page, "Cats", "Delete chat")
    button(page, "Keep it").click()
    choose(page, "Bees", "Delete chat")
    expect(page.get_by_role("dialog")).to_contain_text("Bees")
    button(page, "Delete").click()

    expect_list(page, "March 2020", "Cats", "Ants")
    expect(row(page, "Ants").get_by_role("link")).to_be_focused()
    expect(page).to_have_url(re.compile(old_chats[0]))
    assert "Bees" not in person.get("/")


def test_chat_just_begun_can_be_pinned_from_its_header(person, page):
    say(person.open(page), "Hello")
    expect(page.locator("#chats h2")).to_have_text(["Today"])
    choose_in_header(page, "Pin chat")
    expect(page.locator("#chats h2")).to_have_text(["Pinned"])
