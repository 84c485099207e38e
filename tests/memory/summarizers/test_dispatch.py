import pytest
from django.core.exceptions import ImproperlyConfigured

from memory.summarizers import BadSummary, load_summarizer, summarize
from memory.values import NoteDraft, Summary
from tests.memory.summarizers.sources import segment, turns

NOTE = NoteDraft("value", "color", "It is teal.", "teal", 0)
NOT_CALLABLE = 3


def prose(sources):
    return "<think>CANARY</think> Fa\x00cts \ud800.\n"


def with_notes(sources):
    return Summary("Facts.", (NOTE,), written_by="mine")


def nothing(sources):
    return None


def inventive(sources):
    return "Order 99417 shipped."


@pytest.fixture
def plug_in(settings):
    def plug(summarizer):
        settings.LONGTHREAD_SUMMARIZER = f"{__name__}.{summarizer.__name__}"

    return plug


def test_plain_text_is_cleaned_credited_and_given_notes_by_rule(plug_in):
    plug_in(prose)
    summary = summarize(turns("Pay INV-2291-B soon."))
    assert summary.text == "Facts \ufffd."
    assert summary.written_by == f"{__name__}.prose"
    assert [note.text for note in summary.notes] == ["Pay INV-2291-B soon."]


def test_summarizer_may_sign_its_work_and_give_notes_on_turns(plug_in):
    plug_in(with_notes)
    assert summarize(turns("teal")) == Summary("Facts.", (NOTE,), "mine")
    assert summarize([segment("teal")]).notes == ()


@pytest.mark.parametrize("summarizer", [nothing, inventive])
def test_plugged_in_summarizer_is_checked_too(plug_in, summarizer):
    plug_in(summarizer)
    with pytest.raises(BadSummary):
        summarize(turns("Hello"))


@pytest.mark.parametrize("name", ["modle", "no.such.thing", ".x", f"{__name__}.NOT_CALLABLE"])
def test_bad_setting_is_named_in_one_line(settings, name):
    settings.LONGTHREAD_SUMMARIZER = name
    with pytest.raises(ImproperlyConfigured, match=r"\ALONGTHREAD_SUMMARIZER[^\n]*\Z") as error:
        load_summarizer()
    assert name in str(error.value)


def with_broken_notes(sources):
    return Summary("Facts.", ({"text": "teal"},))


def test_malformed_note_fails_here_and_not_while_it_is_stored(plug_in):
    plug_in(with_broken_notes)
    with pytest.raises(BadSummary, match="NoteDraft"):
        summarize(turns("teal"))
