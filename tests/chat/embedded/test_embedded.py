import hashlib
import json
import random
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import psutil
import pytest
from huggingface_hub import constants

from chat.embedded.download import DownloadError, download
from chat.embedded.in_use import read_status
from chat.embedded.status import Status, write_status
from chat.embedded.store import model_file
from memory.built_in import BuiltIn
from tests.support.processes import Installation, wait_until

WEIGHTS = random.Random(0).randbytes(25_000_000)
FILES = {
    "config.json": b'{"model_type": "llama", "vocab_size": 49152}',
    "tokenizer.json": b"{}",
    "tokenizer_config.json": b'{"chat_template": ""}',
    "model.safetensors": WEIGHTS,
}


class Hub(BaseHTTPRequestHandler):
    """Serves FILES as the repository `fake/model`, and stalls halfway through the weights."""

    def do_HEAD(self):
        name = self.path.removeprefix("/fake/model/resolve/main/")
        if name not in FILES:
            self.send_error(404)
            return None
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.send_response(206 if start else 200)
        self.send_header("ETag", hashlib.sha256(FILES[name]).hexdigest())
        self.send_header("Content-Length", len(FILES[name]) - start)
        self.end_headers()
        return name, start

    def do_GET(self):
        if not (found := self.do_HEAD()):
            return
        name, start = found
        body = FILES[name][start:]
        if name == "model.safetensors":
            self.server.starts.append(start)
            if self.server.stall:
                self.wfile.write(body[: len(body) // 2])
                self.server.closing.wait()
                return
        self.wfile.write(body[::-1] if self.server.damage else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.starts, server.stall, server.damage = [], False, False
        server.closing = threading.Event()
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def installation(tmp_path, settings, db):
    with Installation(tmp_path) as installation:
        settings.LONGTHREAD_DATA_DIR = installation.data_dir
        settings.LONGTHREAD_EMBEDDED = True
        settings.LONGTHREAD_EMBEDDED_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
        yield installation


def serve_from(hub, installation, model):
    return installation.serve(
        "--no-worker",
        HF_ENDPOINT=hub.url,
        LONGTHREAD_CACHE_DIR=str(installation.folder / "cache"),
        LONGTHREAD_EMBEDDED_MODEL=model,
    )


def test_real_model_answers_through_serve(installation):
    server = installation.serve(LONGTHREAD_EMBEDDED_MODEL="HuggingFaceTB/SmolLM2-135M-Instruct")
    wait_until(lambda: read_status().state in ("ready", "failed"), seconds=240)
    assert read_status() == Status("ready", "SmolLM2-135M-Instruct")
    published = installation.data_dir / "embedded.json"
    assert published.stat().st_mode & 0o077 == 0
    endpoint = json.loads(published.read_text())
    assert endpoint["base_url"].startswith("http://127.0.0.1:")

    question = {"role": "user", "content": "What is the capital of France?"}
    request = {"messages": [question], "temperature": 0, "max_tokens": 12}
    url = f"{endpoint['base_url']}/chat/completions"
    assert httpx2.post(url, json=request, timeout=120).status_code == 401
    key = {"Authorization": f"Bearer {endpoint['api_key']}"}
    reply = httpx2.post(url, json=request, headers=key, timeout=120).json()
    assert "Paris" in reply["choices"][0]["message"]["content"]

    children = psutil.Process(server.pid).children()
    assert server.stop() == 0
    assert not any(child.is_running() for child in children)
    assert not published.exists()
    assert read_status().state == "stopped"
    assert "France" not in server.output
    assert endpoint["api_key"] not in server.output


def test_toy_answers_while_the_larger_model_is_fetched_and_the_choice_can_be_undone(
    request, installation
):
    toy = "HuggingFaceTB/SmolLM2-135M-Instruct"
    file = model_file(BuiltIn(toy, 2000))
    (cache := installation.folder / "cache/models").mkdir(parents=True)
    (cache / file.name).symlink_to(file)
    # Only now, since it takes the real hub's place. It has no larger model.
    hub = request.getfixturevalue("hub")
    serve_from(hub, installation, toy)
    published = installation.data_dir / "embedded.json"

    def choose(larger):
        code = f"from memory.models import Defaults; Defaults.choose(larger_built_in={larger})"
        installation.run("shell", "-c", code)

    choose(True)
    status = wait_until(lambda: (now := read_status()).state == "failed" and now)
    assert "404 for ibm-granite/" in status.error
    assert (status.answering, status.is_loading) == ("SmolLM2-135M-Instruct", False)
    assert json.loads(published.read_text())["model"] == status.answering
    choose(False)
    wait_until(lambda: read_status() == Status("ready", "SmolLM2-135M-Instruct"))


def test_download_shows_progress_and_resumes_after_a_kill(hub, installation):
    hub.stall = True
    server = serve_from(hub, installation, "fake/model")
    server.wait_for_output("Downloading model: 10 of 25 MB")
    status = read_status()
    assert (status.state, status.total_bytes) == ("downloading", len(WEIGHTS))
    assert httpx2.get(f"{server.url}/accounts/login/", timeout=60).status_code == 200
    server.stop(signal.SIGKILL)
    wait_until(lambda: read_status().state == "stopped")

    hub.stall = False
    folder = installation.folder / "cache/models/fake--model.download"
    assert download("fake/model", "model.safetensors", folder).read_bytes() == WEIGHTS
    assert hub.starts == [0, status.done_bytes]


def test_damaged_download_is_not_kept(hub, tmp_path):
    hub.damage = True
    with pytest.raises(DownloadError, match="damaged"):
        download("fake/model", "config.json", tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("model", "cause"), [("fake/absent", "answered 404"), ("absent.gguf", "is no file")]
)
def test_failure_gives_its_cause_and_says_how_to_set_a_provider(hub, installation, model, cause):
    server = serve_from(hub, installation, model)
    server.wait_for_output("OPENAI_BASE_URL")
    status = read_status()
    assert status.state == "failed"
    assert cause in status.error
    assert status.error in server.output
    assert "Traceback" not in server.output


def test_there_is_no_status_with_an_outside_provider(settings, tmp_path, db):
    settings.LONGTHREAD_DATA_DIR = tmp_path
    write_status(Status("ready", "tiny"))
    settings.LONGTHREAD_EMBEDDED = False
    assert read_status() is None
