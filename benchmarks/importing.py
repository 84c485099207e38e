"""Time and peak memory of `import_chats` on a ChatGPT export, and on one ten times its size.

    python -m benchmarks.importing [--megabytes 50]

Meanwhile another person writes a turn ten times a second, and the wait for each is measured.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from benchmarks.harness import print_table, scratch_installation

_MANAGE = Path(__file__).parents[1] / "manage.py"
_MOST_MEMORY_RATIO = 2
_MOST_TIME_RATIO = 12


@dataclass
class _Run:
    turns: int
    seconds: float
    peak_bytes: int
    waits_seconds: list[float]


class _Author:
    """Makes up conversations: most are short, a few long, and some replies were retried."""

    def __init__(self) -> None:
        self._random = random.Random(0)
        self._words = [
            "".join(self._random.choices(ascii_lowercase, k=self._random.randint(2, 8)))
            for _ in range(5_000)
        ]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self._words) + 1)))

    def write(self, path: Path, size_bytes: int) -> int:
        """Write an export of about this size, on one line, and return its number of turns."""
        turns = 0
        with path.open("w") as file:
            while file.tell() < size_bytes:
                length = min(int(self._random.lognormvariate(2, 1.1)) + 1, 500)
                file.write(("," if turns else "[") + json.dumps(self._conversation(length)))
                turns += length
            file.write("]")
        return turns

    def _conversation(self, turns: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        leaf = None
        for _ in range(turns):
            question = self._add(mapping, leaf, "user", 40)
            for _ in range(1 + (self._random.random() < 0.1)):
                leaf = self._add(mapping, question, "assistant", 330)
        return {"id": leaf, "title": self._text(4), "mapping": mapping, "current_node": leaf}

    def _add(self, mapping: dict[str, Any], parent: str | None, role: str, words: int) -> str:
        id = str(uuid.UUID(int=self._random.getrandbits(128)))
        message = {
            "id": id,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": 1_700_000_000.5 + len(mapping),
            "update_time": None,
            "content": {"content_type": "text", "parts": [self._text(words)]},
            "status": "finished_successfully",
            "weight": 1.0,
            "metadata": {"citations": [], "content_references": [], "parent_id": parent},
            "recipient": "all",
        }
        mapping[id] = {"id": id, "message": message, "parent": parent, "children": []}
        return id

    def _text(self, usual_words: int) -> str:
        words = self._random.randint(usual_words // 2, usual_words * 3 // 2)
        return " ".join(self._random.choices(self._words, cum_weights=self._weights, k=words))


def _measure(folder: Path, megabytes: int) -> _Run:
    from django.contrib.auth.models import User

    from memory.log import append_turn, open_history
    from memory.models import History, Turn
    from memory.values import Message

    path = folder / "conversations.json"
    turns = _Author().write(path, megabytes * 1_000_000)
    importer, neighbor = (User.objects.create(username=f"{n}{megabytes}") for n in "ab")
    chat = open_history(neighbor, History.Kind.CHAT, "chat")
    append_turn(chat, [Message("user", "Hello")])

    waits_seconds, peak_bytes = [], 0
    began = time.monotonic()
    command = [sys.executable, str(_MANAGE), "import_chats", importer.username, str(path)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak_bytes = max(peak_bytes, _peak_bytes(process.pid))
            asked = time.monotonic()
            append_turn(chat, [Message("user", "Still there?")])
            waits_seconds.append(time.monotonic() - asked)
            time.sleep(0.1)
    seconds = time.monotonic() - began
    if (stored := Turn.objects.filter(scope__user=importer).count()) != turns:
        sys.exit(f"Only {stored:,} of {turns:,} turns were imported.")
    return _Run(turns, seconds, peak_bytes, waits_seconds)


def _peak_bytes(pid: int) -> int:
    """Read Linux's high-water mark. That of getrusage() would include this process's own size."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM")), 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=50, help="The smaller file's size.")
    smaller = parser.parse_args().megabytes
    with scratch_installation() as folder:
        runs = {megabytes: _measure(folder, megabytes) for megabytes in (smaller, 10 * smaller)}
    print_table(
        ["File", "Turns", "Time", "Peak memory", "Another person's write: median, 99%, worst"],
        [
            [
                f"{megabytes} MB",
                f"{run.turns:,}",
                f"{run.seconds:.1f} s",
                f"{run.peak_bytes / 2**20:.0f} MiB",
                ", ".join(f"{1000 * wait:.0f} ms" for wait in _spread(run.waits_seconds)),
            ]
            for megabytes, run in runs.items()
        ],
    )
    small, large = runs.values()
    memory_ratio, time_ratio = large.peak_bytes / small.peak_bytes, large.seconds / small.seconds
    print(f"\nMemory: {memory_ratio:.2f}× (at most {_MOST_MEMORY_RATIO}×).")
    print(f"Time: {time_ratio:.1f}× (at most {_MOST_TIME_RATIO}×).")
    sys.exit(memory_ratio > _MOST_MEMORY_RATIO or time_ratio > _MOST_TIME_RATIO)


def _spread(waits: list[float]) -> list[float]:
    percentiles = statistics.quantiles(waits, n=100, method="inclusive")
    return [percentiles[49], percentiles[98], max(waits)]


if __name__ == "__main__":
    main()
