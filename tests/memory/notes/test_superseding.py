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
        ("我的门禁密码是4417。", "门禁密码现在是7788"),
        ("门禁密码是4417。", "新的门禁密码是7788。"),
        ("门禁密码是4417。", "门禁密码已经改成7788。"),
        ("El código de la puerta es 4417.", "El código de la puerta ahora es 9921"),
        ("El código de la puerta es 4417.", "Ahora el código de la puerta es 9921."),
        ("O código da porta é 4417.", "O código da porta agora é 9921."),
        ("Der Türcode ist 4417.", "Der Türcode ist jetzt 9921."),
        ("Le code de la porte est 4417.", "Le code de la porte est maintenant 9921."),
        ("My email is ana@a.example.", "My email is ana@b.example, not ana@a.example."),
        ("The meeting is on Tuesday, March 3.", "We pushed the meeting back to Friday."),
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


@pytest.mark.parametrize(
    ("both", "new", "kept"),
    [
        ("The door code is 4417 and the wifi password is plum-otter.", "", "plum-otter"),
        ("The wifi password is plum-otter, and the door code is 4417.", "", "plum-otter"),
        ("The door code is 4417; the budget is $500, the venue is Casa Azul.", "", "$500"),
        ("The door code is 4417 and I'm allergic to peanuts.", "", "peanuts"),
        ("I set the door code to 4417 and the wifi password to plum-otter.", "", "plum-otter"),
        ("门禁密码是4417，房间号是302。", "门禁密码现在是9921。", "302"),
        ("El código es 4417 y el piso es 12.", "El código ahora es 9921.", "12"),
    ],
)
def test_replacing_one_fact_of_a_sentence_leaves_the_other(chat, both, new, kept):
    chat.say(both)
    chat.say(new or "The door code is now 9921.")
    notes = " ".join(chat.notes())
    assert kept in notes
    assert "9921" in notes
    assert "4417" not in notes


@pytest.mark.parametrize(
    ("both", "new"),
    [
        ("The guest is Ana and her birthday is May 3.", "The guest is now Eva."),
        ("Invoice INV-1001 is $40 and the deadline is Friday.", "The deadline is Monday."),
        ("For the Porto flat, the code is 4417 and the rent is $900.", "The code is now 9921."),
    ],
)
def test_facts_that_need_each_other_stay_together(chat, both, new):
    chat.say(both)
    chat.say(new)
    assert chat.notes() == [new, both]


@pytest.mark.parametrize(
    "change",
    [
        "We moved it to Friday.",
        "I've changed that to Friday.",
        "They pushed it back to Friday.",
        "We rescheduled it from Tuesday to Friday.",
        "We set it to Friday.",
    ],
)
def test_change_to_it_follows_the_note_that_it_may_change(chat, change):
    chat.say("The meeting is on Tuesday.")
    chat.skip_to(30)
    chat.say(change)
    chat.say("The budget is 500.")
    assert chat.notes("When is the meeting?")[:2] == ["The meeting is on Tuesday.", change]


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
