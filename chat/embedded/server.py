"""Runs the embedded model as an OpenAI-compatible server on loopback, in this process."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout

from chat.data_folder import write_private
from chat.embedded.status import State, model_name, write_status

# The budget is counted in o200k_base tokens, and SmolLM2's smaller vocabulary needs more.
_TOKENIZER_MARGIN = 1.5
_REPLY_TOKENS = 1024
_TEMPERATURE = 0.2
_PROMPT_CACHE_MIB = 256


@contextmanager
def running_model() -> Iterator[None]:
    """Serve the embedded model to this installation for the length of the block.

    The first use downloads it. While another process serves it, this waits for that one to end.
    """
    from chat.embedded.store import model_file

    with model_lock(), serving(model_file()):
        yield


@contextmanager
def serving(path: Path) -> Iterator[None]:
    """Serve a GGUF file and publish its address. The caller holds `model_lock()`."""
    # By default its threads spin while they wait for each other, and so it crawls whenever the
    # site or a browser takes a core. OpenMP reads this when it is loaded.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    import xllamacpp

    key = secrets.token_urlsafe(32)
    reply_tokens = settings.LONGTHREAD_REPLY_TOKENS or _REPLY_TOKENS
    options = xllamacpp.CommonParams()
    options.model.path = str(path)
    options.model_alias = {model_name()}
    options.hostnames = ["127.0.0.1"]
    options.port = 0
    options.api_keys = [key]
    options.ui = options.endpoint_slots = False
    options.n_ctx = int(settings.LONGTHREAD_CONTEXT_TOKENS * _TOKENIZER_MARGIN) + reply_tokens
    options.n_predict = reply_tokens
    options.sampling.temp = _TEMPERATURE
    options.cache_ram_mib = _PROMPT_CACHE_MIB
    options.verbosity = 1  # Errors only.

    server = xllamacpp.Server(options)
    try:
        base_url = f"{server.listening_address}/v1"
        endpoint = {"base_url": base_url, "api_key": key, "model": model_name()}
        write_private(_endpoint_path(), json.dumps(endpoint))
        write_status("ready")
        yield
    finally:
        withdraw("stopped")
        # It has no method to stop it, and stops when the last reference goes.
        del server


def model_lock() -> FileLock:
    """Return the lock held by the one process that may serve this installation's model."""
    return FileLock(settings.LONGTHREAD_DATA_DIR / "embedded.lock", mode=0o600, thread_local=False)


def withdraw(state: State, error: str = "") -> None:
    """Say that the model is not being served. The caller holds `model_lock()`."""
    _endpoint_path().unlink(missing_ok=True)
    write_status(state, error=error)


def withdraw_if_unserved(state: State, error: str = "") -> None:
    """Replace what an ended process left behind, unless another is serving the model now."""
    with suppress(Timeout), model_lock().acquire(blocking=False):
        withdraw(state, error)


def _endpoint_path() -> Path:
    return settings.LONGTHREAD_DATA_DIR / "embedded.json"
