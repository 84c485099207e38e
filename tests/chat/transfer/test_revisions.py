"""Replies and titles that change elsewhere after a chat has been imported."""

import pytest

from chat.models import Conversation, Exchange, Reply
from chat.replies import revisions, titles
from chat.replies.alternatives import all_replies
from chat.replies.turns import move_to_log
from chat.sidebar.actions import rename
from chat.transfer.models import Edition
from chat.transfer.tally import RENAMED_HERE
from memory.correcting import correct_segment
from memory.forgetting import delete_turns, replace_turn
from memory.locking import changing
from memory.log import append_turn
from memory.notes.editing import pin_message
from tests.chat.transfer.exports import chatgpt, chats_of, claude, exported, numbered, open_webui
from tests.support.memory_fixtures import exchange, fill, work


def last(chat):
    return chat.history.turns.latest("number")


def regenerate(chat, text):
    with changing(chat.history):
        again = Exchange.objects.create(conversation=chat, key="again", replaces=last(chat))
        move_to_log(again, text, Reply(model="small"))


def flip(chat, place):
    revisions.choose_reply(chat, last(chat).pk, place, "")


def title(user):
    chat = Conversation.objects.get(owner=user)
    assert chat.title == chat.history.title
    return chat.title


@pytest.fixture
def there(conversation):
    append_turn(conversation.history, exchange("Hi", "First"))
    return conversation


@pytest.fixture
def again(bring, owner, stranger):
    return lambda export=None: bring(export or exported(owner), stranger)


@pytest.fixture
def here(there, again, stranger):
    again()
    return Conversation.objects.get(owner=stranger)


def test_each_new_or_chosen_reply_arrives_and_no_older_one(there, here, again, owner, stranger):
    older = [exported(owner)]
    for change, what in [(regenerate, "Second"), (flip, 0), (flip, 1), (regenerate, "Third")]:
        change(there, what)
        tally = again()
        assert (tally.replies, tally.continued_chats, tally.left_out) == (1, 1, {})
        older.append(exported(owner))
        assert all(again(export).known_chats for export in older)
        assert exported(stranger)["chats"][0]["turns"] == older[-1]["chats"][0]["turns"]


def test_reply_from_a_file_without_alternatives_or_dates_arrives(there, here, again, owner):
    exports = []
    for text in ("Second", "Third"):
        replace_turn(last(there), exchange("Hi", text))
        exports.append(exported(owner))
        del exports[-1]["chats"][0]["revised_at"]
    assert [again(export).replies for export in exports + exports] == [1, 1, 0, 0]
    assert [one.text for one in all_replies(last(here))] == ["First", "Second", "Third"]


@pytest.mark.parametrize(
    "act",
    [
        lambda chat: regenerate(chat, "Mine"),
        lambda chat: flip(chat, 0),
        lambda chat: replace_turn(last(chat), exchange("Edited")),
        lambda chat: delete_turns(chat.history, [0]),
        lambda chat: pin_message(last(chat), 1),
        lambda chat: revisions.regenerate(chat, last(chat).pk, key="k", receipt=""),
    ],
)
def test_new_reply_undoes_nothing_done_here(there, here, again, stranger, act):
    regenerate(there, "Second")
    again()
    act(here)
    before = chats_of(stranger)
    regenerate(there, "Third")
    assert sum(again().left_out.values()) == 1
    assert chats_of(stranger) == before


def test_reply_finds_its_turn_under_another_number(there, here, again, stranger):
    append_turn(here.history, exchange("Mine", "Here"))
    append_turn(there.history, exchange("Next", "Old"))
    again()
    regenerate(there, "New")
    again()
    assert chats_of(stranger) == [[["Hi", "First"], ["Mine", "Here"], ["Next", "New"]]]


@pytest.mark.parametrize("corrected_here", [False, True])
def test_summary_follows_the_reply_unless_corrected_here(
    there, here, again, summarizer, corrected_here
):
    regenerate(there, "Second")
    fill(there.history, 16)
    work()
    again()
    if corrected_here:
        correct_segment(here.history.segments.get(), "Mine")
    revisions.choose_reply(there, there.history.turns.get(number=0).pk, 0, "")
    work()
    tally = again()
    assert (tally.replies, tally.summaries) == ((0, 0) if corrected_here else (1, 1))
    assert here.history.segments.get().corrected == corrected_here


def test_own_backup_undoes_no_regeneration_or_rename(there, bring, owner):
    regenerate(there, "Second")
    backup = exported(owner)
    flip(there, 0)
    rename(there, "Later")
    bring(backup)
    assert (chats_of(owner), title(owner)) == ([[["Hi", "First"]]], "Later")


def test_each_rename_arrives_until_one_is_made_here(there, here, again, owner, stranger):
    oldest = exported(owner)
    for name in ("Beans", "Peas", "Beans"):
        rename(there, name)
        assert (again().titles, again(oldest).titles, title(stranger)) == (1, 0, name)
    rename(here, "Mine")
    rename(there, "Theirs")
    assert (again().left_out, title(stranger)) == ({RENAMED_HERE: 1}, "Mine")


def test_automatic_title_arrives_only_while_its_turn_is_here(there, again, stranger):
    Conversation.objects.update(title_is_automatic=True, title_turn=last(there))
    fill(there.history, 1)
    again()
    first = there.history.turns.get(number=0)
    titles.improve(there.history, first, "A greeting")
    assert (again().titles, title(stranger)) == (1, "A greeting")
    delete_turns(Conversation.objects.get(owner=stranger).history, [0])
    assert (again().titles, title(stranger)) == (0, "Fact 1.")


@pytest.mark.parametrize("shape", [chatgpt, claude, open_webui])
def test_rename_in_another_product_arrives_unless_it_would_undo_something(bring, owner, shape):
    def export(name, day):
        at = f"2024-01-0{day}T00:00:00Z"
        return [shape(numbered(2), title=name) | {"update_time": at, "updated_at": at}]

    bring(export("Old", 1))
    Edition.objects.all().delete()  # As after an import by an earlier release.
    assert [bring(export(*one)).titles for one in [("New", 2), ("Old", 1)]] == [1, 0]
    chat = Conversation.objects.get()
    delete_turns(chat.history, [0])
    assert (bring(export("Newer", 3)).titles, title(owner)) == (0, "Question 1")
    rename(chat, "Mine")
    assert (bring(export("Newest", 4)).left_out, title(owner)) == ({RENAMED_HERE: 1}, "Mine")
