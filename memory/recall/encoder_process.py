"""The embedding model in a process of its own, since only an exit gives its libraries' memory back.

Each way, a message is one line of JSON. The process holds no state and ends when its input closes,
so even SIGKILL leaves no orphan.
"""

import json
import subprocess
import sys
import weakref
from contextlib import suppress
from pathlib import Path
from threading import Lock

from memory.runtime.children import start_module


class EncodingFailed(Exception):
    pass


class EncodingProcess:
    """An `Encoder` whose process lasts until this is let go. Safe to share between threads."""

    def __init__(self, weights: Path, tokenizer: Path) -> None:
        self._lock = Lock()
        self._process = start_module(__name__, weights, tokenizer, stdout=subprocess.PIPE)
        self._end = weakref.finalize(self, _end, self._process)
        if problem := self._ask(b""):
            self._end()
            raise EncodingFailed(problem)

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def encode(self, text: str) -> bytes:
        """Return what `Encoder.encode` does, or raise EncodingFailed if the process has died."""
        return bytes.fromhex(self._ask(json.dumps(text).encode() + b"\n"))

    def _ask(self, line: bytes) -> str:
        assert self._process.stdin
        assert self._process.stdout
        with self._lock:
            try:
                self._process.stdin.write(line)
                self._process.stdin.flush()
                return str(json.loads(self._process.stdout.readline()))
            except (OSError, ValueError):
                self._end()
                raise EncodingFailed("The embedding model's process has ended.") from None


def _end(process: "subprocess.Popen[bytes]") -> None:
    # Leaving the block closes the pipes, and waits.
    with suppress(OSError), process:
        process.kill()


def _serve(weights: str, tokenizer: str) -> None:
    """Say why the model can't be used, or nothing, and then answer each text with its vector."""
    try:
        from memory.recall.encoder import Encoder

        encoder = Encoder(Path(weights), Path(tokenizer))
        encoder.encode("A model that loads may still not run.")
    except Exception as error:  # Neither library has a narrower base for its errors.
        _answer(str(error) or type(error).__name__)
        return
    _answer("")
    for line in sys.stdin:
        _answer(encoder.encode(json.loads(line)).hex())


def _answer(text: str) -> None:
    sys.stdout.write(json.dumps(text) + "\n")
    sys.stdout.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        _serve(*sys.argv[1:])
