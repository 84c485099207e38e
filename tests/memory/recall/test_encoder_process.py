import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from memory.recall import embedding
from memory.recall.encoder import Encoder
from memory.recall.encoder_process import EncodingFailed, EncodingProcess
from memory.runtime.on_demand import release_idle
from tests.memory.recall.talk import SMALL_TALK, recalled, say
from tests.support.processes import wait_until

PUPPY = "We adopted a beagle puppy called Biscuit."


@pytest.fixture
def files(model, settings):
    folder = settings.LONGTHREAD_CACHE_DIR / "embeddings" / model.replace("/", "--")
    return folder / "onnx" / "model_quantized.onnx", folder / "tokenizer.json"


def encoders(parent=None):
    children = psutil.Process(parent).children()
    living = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in living if EncodingProcess.__module__ in child.cmdline()]


def kill_encoders():
    for process in encoders():
        process.kill()
    wait_until(lambda: not encoders())


def test_each_thread_gets_the_vector_of_its_own_text(files):
    texts = ["", PUPPY, 'Two\nlines, "quoted"\r\n', "北京", "Café\u2028crème", *SMALL_TALK[0]] * 4
    here, there = Encoder(*files), EncodingProcess(*files)

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(there.encode, texts)) == list(map(here.encode, texts))


def test_the_process_ends_when_idle_and_returns_when_needed(history, model, settings):
    say(history, PUPPY, *SMALL_TALK)
    assert encoders()
    settings.LONGTHREAD_IDLE_SECONDS = 0

    release_idle()

    assert not encoders()
    assert PUPPY in recalled(history, "What is my dog's name?")


def test_a_process_that_was_killed_is_replaced(history, model):
    say(history, PUPPY, *SMALL_TALK)
    killed = embedding.local_encoder()
    kill_encoders()

    with pytest.raises(EncodingFailed):
        killed.encode(PUPPY)
    assert PUPPY in recalled(history, "What is my dog's name?")


def test_words_serve_the_search_during_which_it_dies(history, model, monkeypatch):
    say(history, PUPPY, *SMALL_TALK)
    dying = embedding.local_encoder()
    monkeypatch.setattr(embedding, "local_encoder", lambda: kill_encoders() or dying)

    assert PUPPY in recalled(history, "beagle")


def test_it_does_not_outlive_a_killed_parent(files):
    program = (
        "import sys; from memory.recall.encoder_process import EncodingProcess;"
        "held = EncodingProcess(*sys.argv[1:]); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, *files], **pipes) as parent:
        parent.stdout.readline()
        [child] = encoders(parent.pid)
        parent.kill()

    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
