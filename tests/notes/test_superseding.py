import pytest

from memory.forgetting import delete_turns
from memory.values import NoteDraft


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("My door code is 4417.", "By the way the new door code is 9921."),
        ("The code for the door is 4417.", "I changed my door code to 9921."),
        ("The meeting is on Tuesday.", "The meeting has moved to Friday."),
        ("Our budget is $500.", "The budget is now 700."),
        ("My email is ana@a.example.", "My email is ana@b.example."),
        ("The order number is 48213.", "Sorry, the order number is 48231."),
        ("Invoice INV-1001 is due on Monday.", "Invoice INV-1001 is due on Friday."),
        ("我的门禁密码是4417。", "门禁密码改成9921。"),
        ("We still need to decide on the venue.", "We chose Casa Azul as the venue."),
        ("We haven't decided on the venue yet.", "The venue is Casa Azul."),
    ],
)
def test_later_note_stands_until_its_turn_is_deleted(chat, old, new):
    chat.say(old)
    chat.skip_to(30)
    chat.say(new)
    assert chat.notes(old) == [new]
    assert chat.notes(before_number=30) == [old]
    delete_turns(chat.history, [30])
    assert chat.notes() == [old]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The invoice number is INV-1001.", "The invoice number is INV-1002."),
        ("Invoice INV-1001 is $40.", "Invoice INV-1002 is $90."),
        ("Invoice INV-1001 is $40.", "Invoice INV-1001 is due on Friday."),
        ("The front door code is 4417.", "The back door code is 9921."),
        ("The door code is 4417.", "The other door code is 9921."),
        ("My phone is 555-0101.", "Her phone is 555-0102."),
        ("Plan A is $10.", "Plan D is $20."),
        ("The meeting is on Tuesday.", "The meeting is at 3 pm."),
        ("I chose Flask for the project.", "I chose SQLite for the project."),
        ("The venue is Casa Azul.", "We still need to confirm the venue."),
    ],
)
def test_different_things_on_like_topics_both_stand(chat, one, other):
    chat.say(one)
    chat.say(other)
    assert chat.notes() == [other, one]


def test_assistants_echo_of_an_old_value_replaces_nothing(chat):
    chat.say("My door code is 4417.")
    chat.say("Say it again?", reply="Your door code is 4417.")
    chat.say("My door code is 9921.")
    assert chat.notes() == ["My door code is 9921."]
    chat.say("And again?", reply="Your door code is 4417.")
    assert "My door code is 9921." in chat.notes()


def test_models_notes_replace_and_answer_by_topic(chat):
    chat.say(
        "INV-1001 is 40. Which hotel?",
        NoteDraft("value", "invoice total", "INV-1001 comes to 40.", "is 40", 0),
        NoteDraft("question", "hotel", "No hotel is chosen.", "Which hotel?", 0),
    )
    chat.skip_to(8)
    chat.say(
        "INV-1002 is 90. The Ritz.",
        NoteDraft("value", "invoice total", "INV-1002 comes to 90.", "is 90", 8),
        NoteDraft("answer", "The Hotel", "They stay at the Ritz.", "The Ritz", 8),
    )
    chat.skip_to(16)
    chat.say("INV-1001 is 45.", NoteDraft("value", "invoice total", "INV-1001: 45.", "is 45", 16))
    assert chat.notes() == ["INV-1001: 45.", "They stay at the Ritz.", "INV-1002 comes to 90."]


def test_writing_an_old_segment_again_does_not_revive_its_value(chat):
    chat.say("My door code is 4417.")
    chat.skip_to(8)
    chat.say("My door code is 9921.")
    chat.write(0)
    assert chat.notes() == ["My door code is 9921."]


def test_histories_do_not_reach_each_other(chat, strangers_chat):
    chat.say("My door code is 4417.")
    strangers_chat.skip_to(8)
    strangers_chat.say("My door code is 9921.")
    assert chat.notes("door code 9921") == ["My door code is 4417."]
