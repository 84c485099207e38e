from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from memory.context import build_prompt
from memory.log import open_history
from memory.models import History, Scope
from memory.recall import shortlist
from memory.recall.search import find_passages
from tests.memory.recall.talk import SMALL_TALK, chat, length, passages, recalled, say
from tests.support.memory_fixtures import work

DOOR = "The door code is 4817."


@pytest.mark.parametrize(
    ("fact", "question"),
    [
        (DOOR, "What was the door code?"),
        ("I work at the harbour office.", "Where do I work?"),
        ("I work at the harbour office.", "where do I work"),
        ("I bought a yellow kayak.", "Please tell me again what I said about the kayak"),
        ("I bought a yellow kayak.", "Could you quickly check which colour the kayak was?"),
        ("Mi perro se llama Toby.", "¿Puedes decirme otra vez el nombre del perro?"),
        ("We painted both fences green.", "Who was painting the fence?"),
        ("Please chase INV-2291-B on Monday.", "Has anything happened with inv-2291-b since?"),
        ("Please chase INV-2291-B on Monday.", "INV2291B"),
        ("La reunión con Begoña será en Cádiz.", "¿Donde es la reunion con Begona?"),
        ("我的护照放在书房的蓝色抽屉里。", "我的护照在哪里？"),
        ("我的猫叫年糕。", "猫叫什么？"),
        ("Мой паспорт лежит в синем ящике.", "Где мой паспорт?"),
    ],
)
def test_a_fact_comes_back_word_for_word(history, either_way, fact, question):
    say(history, *SMALL_TALK, fact, *SMALL_TALK, "今天下午开会。", "Mañana compro pan.")
    assert fact in recalled(history, question, room=len(fact) + 10)


def test_the_only_turn_can_be_recalled(history, either_way):
    say(history, DOOR)
    assert DOOR in recalled(history, "Remind me of the door code")


def test_a_code_is_told_from_its_look_alikes(history, either_way):
    say(
        history,
        *(f"Invoice INV-{number}-{end} is paid." for number in (2290, 2291) for end in "ABC"),
    )
    assert recalled(history, "Is INV-2291-B paid?", room=30) == "Invoice INV-2291-B is paid."


def test_meaning_finds_what_shares_no_word(history, model):
    say(history, *SMALL_TALK, "We adopted a beagle puppy called Biscuit.", *SMALL_TALK)
    assert "Biscuit" in recalled(history, "What is my dog's name?", room=60)


@pytest.mark.parametrize(
    "message",
    [
        "Thanks!",
        "ok, thank you so much",
        "¡Muchas gracias!",
        "谢谢！",
        "Danke schön",
        "Hi, how are you today?",
        "👍",
        "",
    ],
)
def test_a_courtesy_recalls_nothing(history, either_way, message):
    turns = say(history, *SMALL_TALK, message or "Hm.", DOOR, "And the door code again?")
    assert passages(history, message, previous=turns[-1].record()) == []


@pytest.mark.parametrize(
    "question", ["What is the capital of Mongolia?", "17+25?", "如何修理自行车？"]
)
def test_an_unrelated_question_recalls_nothing(history, either_way, question):
    turns = say(history, *SMALL_TALK, "我的护照放在书房的蓝色抽屉里。", DOOR)
    assert passages(history, question, previous=turns[-1].record()) == []


@pytest.mark.parametrize("message", ["and the second one?", "How heavy is it?", "第二个呢？"])
def test_a_follow_up_uses_the_turn_before(history, either_way, message):
    fact = "My kayaks: a yellow Skerry, and a red Fjord that weighs 21 kg."
    *_, last = say(history, fact, *SMALL_TALK, ("Which kayaks do I own?", "A Skerry and a Fjord."))
    earlier = {"before_number": last.number}
    assert fact in recalled(history, message, previous=last.record(), **earlier)
    assert fact not in recalled(history, message, **earlier)


def test_an_answer_comes_with_its_question(history, either_way):
    say(history, *SMALL_TALK, ("Pick a name for the sailboat.", "Marigold."), *SMALL_TALK)
    assert "Marigold." in recalled(history, "What did we name the sailboat?")


def test_a_changed_value_comes_after_the_old_one(history, either_way):
    say(history, "The meeting is on Tuesday.", *SMALL_TALK, "The meeting moved to Friday.")
    text = recalled(history, "When is the meeting?")
    assert text.index("Tuesday") < text.index("Friday")


@pytest.mark.parametrize("when", ["on 9 March 2023", "on March 9th, 2023", "2023-03-09"])
def test_a_named_day_picks_among_like_turns(history, either_way, when):
    for month, dish in enumerate(["risotto", "goulash", "laksa", "paella"], 1):
        say(history, f"I cooked {dish}.", at=datetime(2023, month, 9, tzinfo=UTC))
    assert recalled(history, f"What had I cooked {when}?", room=18) == "I cooked laksa."


def test_yesterday_is_found_by_its_date_alone(history):
    say(history, *SMALL_TALK, at=timezone.now() - timedelta(days=30))
    say(history, DOOR, at=timezone.now() - timedelta(days=1))
    assert DOOR in recalled(history, "What did we discuss yesterday?")


def test_a_named_speaker_is_preferred(history):
    say(history, "Ana: I play cello, Ben.", *SMALL_TALK, "Ben: I play oboe, Ana.")
    assert "cello" in recalled(history, "What does Ana play?", room=25)
    assert "oboe" in recalled(history, "What does Ben play?", room=25)


def test_a_very_long_question_is_answered(history, either_way):
    say(history, *SMALL_TALK, "Please chase INV-2291-B on Monday.")
    pasted = " ".join(f"entry{number}" for number in range(50_000))
    assert "Monday" in recalled(history, f"{pasted}\x00\ud800\nWhat about INV-2291-B?")


def test_turns_already_in_the_prompt_are_left_out(history):
    say(history, DOOR, "The door code is now 9000.")
    assert {each.turn_number for each in passages(history, "door code", before_number=1)} == {0}


def test_touching_pieces_are_joined(history):
    essay = " ".join(f"Lighthouse number {number} stands on a rock." for number in range(60))
    say(history, essay)
    whole, *_ = passages(history, "lighthouse")
    assert (whole.text, whole.start, whole.complete) == (essay, 0, True)

    (part,) = [each for each in passages(history, "lighthouse 41", room=700) if each.ordinal == 0]
    assert "number 41" in part.text
    assert essay[part.start :].startswith(part.text)
    assert not part.complete


@pytest.mark.parametrize("room", [0, 10, 700, 1_500, 3_000])
@pytest.mark.parametrize("cost", [length, lambda each: length(each) ** 2 // 600 + 20])
def test_what_is_recalled_fits_its_room(history, room, cost):
    say(history, *(f"Lighthouse {number} stands on a rock. " * 50 for number in range(4)))
    found = passages(history, "lighthouse", room=room, cost=cost)
    assert sum(map(cost, found)) <= room
    assert found or room < 700


def test_a_fact_is_found_in_more_than_a_shortlist_holds(history, either_way, monkeypatch):
    monkeypatch.setattr(shortlist, "_OWN_PASSAGES", 20)
    say(history, DOOR, *(f"The code in file {number} compiles." for number in range(60)))
    assert DOOR in recalled(history, "What was the door code?", room=100)


def test_the_door_code_is_in_the_prompt_eighty_turns_later(history, settings):
    settings.LONGTHREAD_SUMMARIZER = "extractive"
    say(history, DOOR, *SMALL_TALK * 10)
    work()
    prompt = build_prompt(history, system="", message="What was the door code?", budget_tokens=2000)
    assert DOOR in [passage.text for passage in prompt.context.recalled]


def test_another_chat_is_recalled_under_its_title(owner, history, either_way):
    say(chat(owner, "moving house"), *SMALL_TALK, DOOR)
    found = {each.text: each.source for each in passages(history, "What was the door code?")}
    assert found[DOOR] == "Moving House"


def test_another_chat_must_be_more_relevant_than_this_one(owner, history):
    other = chat(owner, "other")
    say(other, *SMALL_TALK, "The kayak is yellow.")
    assert "yellow" in recalled(other, "Could a kayak cross Biscay?")
    assert recalled(history, "Could a kayak cross Biscay?") == ""


def test_other_chats_can_be_switched_off(owner, history):
    say(chat(owner, "other"), DOOR)
    assert passages(history, "door code")
    Scope.objects.update(recall_across_chats=False)
    assert passages(history, "door code") == []


def test_nothing_crosses_to_a_stranger_a_subject_or_an_isolated_chat(owner, stranger, either_way):
    histories = [
        chat(owner, "mine"),
        chat(owner, "demo", isolated=True),
        chat(stranger, "theirs"),
        open_history(owner, History.Kind.SUBJECT, "noor"),
        open_history(owner, History.Kind.SUBJECT, ""),
    ]
    for history in histories:
        say(history, f"The door code is {history.pk}.")
    for history in histories:
        assert {each.history_id for each in passages(history, "door code")} == {history.pk}


def test_passages_can_be_had_best_first_and_by_role(history):
    say(history, ("A kayak is a boat.", "Your yellow kayak leaks."), *SMALL_TALK)
    options = {"room": 1_000, "cost": length}

    best = find_passages(history, "yellow kayak", limit=1, **options)
    assert [each.text for each in best.passages] == ["Your yellow kayak leaks."]
    assert (best.truncated, best.degraded) == (True, False)

    asked = find_passages(history, "yellow kayak", limit=8, roles=["user"], **options)
    assert asked.passages[0].text == "A kayak is a boat."
    assert {each.role for each in asked.passages} == {"user"}
    assert not asked.truncated
