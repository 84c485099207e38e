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
from chat.embedded.status import Status, write_status
from memory.built_in import BuiltIn, first_built_in

# The budget is counted in o200k_base tokens, and SmolLM2's smaller vocabulary needs more.
_TOKENIZER_MARGIN = 1.5
_REPLY_TOKENS = 1024
_TEMPERATURE = 0.2
_PROMPT_CACHE_MIB = 256
_BATCH_TOKENS = 128


@contextmanager
def running_model() -> Iterator[None]:
    """Serve the embedded model to this installation for the length of the block.

    The first use downloads it. While another process serves it, this waits for that one to end.
    """
    from chat.embedded.store import model_file

    model = first_built_in()
    with model_lock():
        try:
            with serving(model, model_file(model)):
                write_status(Status("ready", model.name))
                yield
        finally:
            withdraw(Status("stopped", model.name))


@contextmanager
def serving(model: BuiltIn, path: Path) -> Iterator[None]:
    """Serve a GGUF file and publish its address. The caller holds `model_lock()`."""
    # By default its threads spin while they wait for each other, and so it crawls whenever the
    # site or a browser takes a core. OpenMP reads this when it is loaded.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    import xllamacpp

    key = secrets.token_urlsafe(32)
    reply_tokens = settings.LONGTHREAD_REPLY_TOKENS or _REPLY_TOKENS
    options = xllamacpp.CommonParams()
    options.model.path = str(path)
    options.model_alias = {model.name}
    options.hostnames = ["127.0.0.1"]
    options.port = 0
    options.api_keys = [key]
    options.ui = options.endpoint_slots = False
    options.n_ctx = int(model.budget_tokens * _TOKENIZER_MARGIN) + reply_tokens
    # Several slots would share that one window, and a summary could then fail a reply.
    options.n_parallel = 1
    # It notices only between batches that a summary has been hung up on, for a reply's sake.
    options.n_batch = options.n_ubatch = _BATCH_TOKENS
    options.n_predict = reply_tokens
    options.sampling.temp = _TEMPERATURE
    options.cache_ram_mib = _PROMPT_CACHE_MIB
    options.verbosity = 1  # Errors only.

    server = xllamacpp.Server(options)
    try:
        base_url = f"{server.listening_address}/v1"
        endpoint = {"base_url": base_url, "api_key": key, "model": model.name}
        write_private(_endpoint_path(), json.dumps(endpoint))
        yield
    finally:
        _endpoint_path().unlink(missing_ok=True)
        # It has no method to stop it, and stops when the last reference goes.
        del server


def model_lock() -> FileLock:
    """Return the lock held by the one process that may serve this installation's model."""
    return FileLock(settings.LONGTHREAD_DATA_DIR / "embedded.lock", mode=0o600, thread_local=False)


def withdraw(status: Status) -> None:
    """Say that the model is not being served. The caller holds `model_lock()`."""
    _endpoint_path().unlink(missing_ok=True)
    write_status(status)


def withdraw_if_unserved(status: Status) -> None:
    """Replace what an ended process left behind, unless another is serving the model now."""
    with suppress(Timeout), model_lock().acquire(blocking=False):
        withdraw(status)


def _endpoint_path() -> Path:
    return settings.LONGTHREAD_DATA_DIR / "embedded.json"
