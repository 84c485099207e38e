from django.core.management import call_command

from memory.log import append_turn
from memory.notes.editing import pin_message
from memory.notes.models import Note, NoteTerm
from memory.notes.standing import wishes_for
from memory.notes.terms import terms_of
from tests.support.memory_fixtures import exchange


def test_upgrade_finds_the_wishes_and_speakers_of_stored_turns(transactional_db, history):
    turn = append_turn(history, exchange("Never use semicolons.", "Always use tabs."))
    pins = [pin_message(turn, ordinal).pk for ordinal in (0, 1)]
    Note.objects.filter(kind="wish").delete()
    call_command("migrate", "notes", "0001", verbosity=0)
    call_command("migrate", verbosity=0)

    assert [wish.text for wish in wishes_for(history)] == ["Never use semicolons."]
    assert [Note.objects.get(pk=pk).from_assistant for pk in pins] == [False, True]


def test_upgrade_finds_notes_by_words_that_have_vowel_marks(transactional_db, history):
    turn = append_turn(history, exchange("मेरी किताब नीली है"))
    note = history.notes.create(kind="value", text="किताब नीली है", turn=turn, turn_number=0)
    NoteTerm.objects.create(note=note, history_key=history.pk, turn_number=0, term="क")
    call_command("migrate", "notes", "0003", verbosity=0)
    call_command("migrate", verbosity=0)

    assert terms_of("किताब?") == ["किताब"]
    assert note.terms.filter(term="किताब").count() == 1
