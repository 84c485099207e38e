import pytest
from django.utils import timezone

from memory.forgetting import delete_turns, replace_turn
from memory.log import append_turn, append_turns
from memory.recall import embedding, indexer
from memory.recall.indexer import index_next
from memory.recall.models import Passage
from memory.recall.search import find_passages
from tests.memory.recall.talk import SMALL_TALK, chat, index, length, recalled, say
from tests.support.memory_fixtures import exchange, fill

PUPPY = "We adopted a beagle puppy called Biscuit."


def meanwhile(monkeypatch, action):
    """Run `action` once, after a worker has read its batch and before it stores it."""

    def interrupt():
        monkeypatch.undo()
        action()

    monkeypatch.setattr(indexer.embedding, "fetched_encoder", interrupt)


def test_there_is_nothing_to_do_once_all_is_indexed(history):
    fill(history, 3)
    assert index_next()
    assert not history.turns.filter(indexed=False).exists()
    assert not index_next()


def test_a_blank_turn_is_passed(history):
    append_turn(history, exchange(" ", ""))
    index()
    assert history.turns.get().indexed


def test_a_large_import_keeps_nobody_waiting(owner, stranger, history):
    fill(history, 500)
    theirs = append_turn(chat(stranger, "theirs"), exchange("Hello there."))
    mine = append_turn(chat(owner, "live"), exchange("Hello again."))
    for _ in range(4):
        index_next()
    assert theirs.passages.exists()
    assert mine.passages.exists()
    assert history.turns.filter(indexed=False).exists()


def test_two_workers_store_a_turn_once(history, monkeypatch):
    fill(history, 1)
    meanwhile(monkeypatch, index_next)
    index_next()
    assert Passage.objects.count() == 2


def test_a_turn_deleted_while_it_is_indexed_leaves_nothing(history, monkeypatch):
    fill(history, 2)
    meanwhile(monkeypatch, lambda: delete_turns(history, [0]))
    index_next()
    assert set(Passage.objects.values_list("turn_number", flat=True)) == {1}


def test_a_turn_edited_while_it_is_indexed_is_found_by_its_new_words(history, monkeypatch):
    turn = append_turn(history, exchange("The kayak is yellow."))
    meanwhile(monkeypatch, lambda: replace_turn(turn, exchange("The canoe is green.")))
    index()
    assert recalled(history, "yellow kayak") == ""
    assert "green" in recalled(history, "canoe")


def test_an_account_deleted_while_it_is_indexed_is_no_error(owner, history, monkeypatch):
    fill(history, 1)
    meanwhile(monkeypatch, owner.delete)
    index()
    assert not Passage.objects.exists()


def test_vectors_are_filled_in_when_the_model_arrives(history, model, settings, tmp_path):
    settings.LONGTHREAD_EMBEDDING_MODEL = str(tmp_path)
    say(history, PUPPY, *SMALL_TALK)
    assert str(tmp_path) in embedding.problem()
    by_words = find_passages(history, "beagle", room=100, cost=length, limit=1)
    assert (by_words.passages[0].text, by_words.degraded) == (PUPPY, True)
    assert recalled(history, "What is my dog's name?") == ""

    downloaded = settings.LONGTHREAD_CACHE_DIR / "embeddings" / model.replace("/", "--")
    for name in ("onnx", "tokenizer.json"):
        (tmp_path / name).symlink_to(downloaded / name)
    index()
    assert embedding.problem() == ""
    assert PUPPY in recalled(history, "What is my dog's name?")


def test_another_model_reads_everything_again(history, model, settings):
    say(history, PUPPY, *SMALL_TALK)
    folder = settings.LONGTHREAD_CACHE_DIR / "embeddings" / model.replace("/", "--")
    settings.LONGTHREAD_EMBEDDING_MODEL = str(folder)
    assert recalled(history, "What is my dog's name?") == ""
    index()
    assert PUPPY in recalled(history, "What is my dog's name?")


def test_a_huge_turn_gets_its_words_at_once_and_its_vectors_later(history, model, monkeypatch):
    monkeypatch.setattr(indexer, "_MOST_VECTORS_AT_ONCE", 1)
    append_turns(history, [(exchange("A long story. " * 150), timezone.now())])
    index_next()
    assert history.turns.get().indexed
    assert Passage.objects.filter(model_key=0).exists()
    index()
    assert not Passage.objects.filter(model_key=0).exists()


def test_damaged_files_are_reported_and_words_serve(history, settings, tmp_path):
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("not a model")
    settings.LONGTHREAD_EMBEDDING_MODEL = str(tmp_path)
    say(history, PUPPY)
    assert "could not be loaded" in embedding.problem()
    assert PUPPY in recalled(history, "beagle")


@pytest.fixture
def downloads(settings, tmp_path, monkeypatch):
    """A hub that can't be reached. Lists the files that were asked for."""
    asked = []

    def refuse(repository, name, **options):
        asked.append(name)
        raise ConnectionError("The hub is out of reach.")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    settings.LONGTHREAD_CACHE_DIR = tmp_path
    settings.LONGTHREAD_EMBEDDING_MODEL = "example/embedder"
    return asked


def test_a_failed_download_is_reported_and_not_hammered(history, downloads):
    say(history, PUPPY)
    say(history, *SMALL_TALK)
    assert "out of reach" in embedding.problem()
    assert len(downloads) == 1
    assert PUPPY in recalled(history, "beagle")


def test_a_search_never_downloads(history, downloads, settings):
    settings.LONGTHREAD_EMBEDDING_MODEL = "none"
    say(history, PUPPY)
    settings.LONGTHREAD_EMBEDDING_MODEL = "example/embedder"
    assert PUPPY in recalled(history, "beagle")
    assert downloads == []
