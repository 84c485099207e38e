import pytest

from chat.models import Conversation, Reply
from chat.transfer.models import Arrival
from memory.forgetting import delete_history, delete_turns, replace_turn
from memory.log import append_turn
from memory.models import History, Turn
from tests.chat.transfer.exports import chatgpt, chats_of, claude, node, numbered, open_webui, plain
from tests.support.memory_fixtures import exchange

every_shape = pytest.mark.parametrize("shape", [chatgpt, claude, open_webui, plain])


def questions(user):
    return [[turn[0] for turn in chat] for chat in chats_of(user)]


@every_shape
def test_same_or_older_export_adds_nothing(bring, owner, shape):
    bring([shape(numbered(3))])
    for turns in (3, 2):
        tally = bring([shape(numbered(turns))])
        assert (tally.known_chats, tally.new_chats, tally.turns) == (1, 0, 0)
    assert Turn.objects.count() == 3


@every_shape
def test_newer_export_adds_its_new_turns_and_respects_what_was_done_here(bring, owner, shape):
    bring([shape(numbered(4))])
    history = Conversation.objects.get().history
    delete_turns(history, [0, 3])
    replace_turn(history.turns.get(number=1), exchange("Edited"))
    Reply.objects.create(turn=append_turn(history, exchange("Written here")), key="k")

    tally = bring([shape(numbered(6))])
    assert (tally.continued_chats, tally.turns) == (1, 2)
    assert bring([shape(numbered(6))]).turns == 0
    assert questions(owner) == [
        ["Edited", "Question 2", "Written here", "Question 4", "Question 5"]
    ]


@every_shape
def test_reply_that_came_after_the_last_export_is_added(bring, owner, shape):
    bring([shape(["Hi"])])
    bring([shape(["Hi", "Hello"])])
    assert chats_of(owner) == [[["Hi"], ["Hello"]]]


@every_shape
def test_interrupted_import_is_finished_by_the_next(bring, owner, shape):
    def interrupt(importer):
        if importer.tally.turns:
            raise KeyboardInterrupt

    export = [shape(numbered(250)), shape(["Other"], id="other")]
    with pytest.raises(KeyboardInterrupt):
        bring(export, on_progress=interrupt)
    assert 0 < Turn.objects.count() < 250
    bring(export)
    assert questions(owner) == [numbered(250)[::2], ["Other"]]


@every_shape
def test_what_is_kept_about_an_import_does_not_depend_on_its_text(bring, shape):
    def kept(text):
        bring([shape([text, text], title=text)], restore_deleted=True)
        rows = [(row.origin, bytes(row.marks)) for row in Arrival.objects.all()]
        delete_history(Conversation.objects.get().history)
        return rows

    assert kept("The code is 4417") == kept("Something else") != []
    assert not Arrival.objects.exists()


@every_shape
def test_two_people_each_get_their_own_copy(bring, owner, stranger, shape):
    bring([shape(["Hi"])])
    bring([shape(["Hi"])], stranger)
    assert chats_of(owner) == chats_of(stranger) == [[["Hi"]]]


def test_imported_chats_keep_the_log_in_order(bring, owner):
    bring([chatgpt(numbered(turns), str(turns)) for turns in (2, 3, 230, 1)])
    append_turn(Conversation.objects.earliest("history").history, exchange("Next"))
    assert sorted(Turn.objects.values_list("offset", flat=True)) == list(range(237))
    for history in History.objects.all():
        turns = history.turns.order_by("offset")
        assert [turn.number for turn in turns] == list(range(history.next_number))
        assert (history.turn_count, history.tokens) == (len(turns), sum(t.tokens for t in turns))


def test_retry_made_in_the_other_product_is_added_after_what_is_here(bring, owner):
    chat = chatgpt(["Hi", "First try"])
    bring([chat])
    chat["mapping"]["retry"] = node("0", "assistant", "Second try")
    bring([chat | {"current_node": "retry"}])
    assert chats_of(owner) == [[["Hi", "First try"], ["Second try"]]]


def test_chats_without_ids_that_begin_alike_stay_apart(bring, owner):
    start = ["Hi", "Hello"]
    export = [plain(start), plain([*start, "Tea?"]), plain([*start, "Coffee?"]), plain(start)]
    assert bring(export).new_chats == 3
    assert bring(export).known_chats == 4
    assert questions(owner) == [["Hi"], ["Hi", "Tea?"], ["Hi", "Coffee?"]]


def test_chat_deleted_while_it_comes_in_does_not_stop_the_rest(bring, owner):
    def delete_it(importer):
        if chat := Conversation.objects.filter(title="Long").first():
            delete_history(chat.history)

    export = [chatgpt(numbered(250), title="Long"), chatgpt(["Other"], "other")]
    tally = bring(export, on_progress=delete_it)
    assert tally.skipped == {"deleted while it was coming in": 1}
    assert questions(owner) == [["Other"]]


def test_continued_reply_brings_its_new_piece_once(bring, owner):
    chat = chatgpt(["Hi", "Part one"])
    bring([chat])
    chat["mapping"]["2"] = node("1", "assistant", "Part two")
    chat["mapping"]["3"] = node("2", "assistant", "Part three")
    assert [bring([chat | {"current_node": "3"}]).turns for _ in range(2)] == [1, 0]
    assert chats_of(owner) == [[["Hi", "Part one"], ["Part two\n\nPart three"]]]


def test_no_piece_of_a_deleted_reply_comes_back(bring, owner):
    chat = chatgpt(["Hi", "Part one"]) | {"current_node": "2"}
    chat["mapping"]["2"] = node("1", "assistant", "Part two")
    bring([chat])
    delete_turns(Conversation.objects.get().history, [0])
    assert bring([chat]).turns == 0
