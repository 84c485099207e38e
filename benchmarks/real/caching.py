"""How much of each prompt llama.cpp finds in its cache, and how soon it begins to answer.

python -m benchmarks.real.caching MODEL.gguf DATA_FOLDER [--against OTHER_CHECKOUT]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean, median

import httpx2

from benchmarks.harness import print_table
from benchmarks.real.model import start_server

_HERE = Path(__file__).parents[2]
_WINDOW_TOKENS = 8_192


def _prompts(checkout: Path, options: argparse.Namespace) -> list[object]:
    script = Path(__file__).with_name("last_prompts.py")
    arguments = [options.folder.absolute(), options.set, options.turns + 1, options.budget]
    made = subprocess.run(
        [sys.executable, script, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(checkout.absolute())},
        stdout=subprocess.PIPE,
        check=True,
    )
    return list(json.loads(made.stdout.splitlines()[-1]))


def _measure(prompts: list[object], model: Path) -> list[str]:
    server = start_server(model, slots=1, slot_tokens=_WINDOW_TOKENS)
    sent, cached, seconds = [], [], []
    for messages in prompts:
        began = time.perf_counter()
        answer = httpx2.post(
            f"{server.listening_address}/v1/chat/completions",
            json={"messages": messages, "max_tokens": 1},
            timeout=None,
        )
        seconds.append(time.perf_counter() - began)
        usage = answer.raise_for_status().json()["usage"]
        sent.append(usage["prompt_tokens"])
        cached.append(usage["prompt_tokens_details"]["cached_tokens"])
    # The first prompt only fills the cache.
    del sent[0], cached[0], seconds[0]
    times = [f"{average(seconds):.1f} s" for average in (median, fmean)]
    return [f"{fmean(sent):,.0f}", f"{sum(cached) / sum(sent):.0%}", *times]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure llama.cpp's cache over a chat's turns.")
    parser.add_argument("model", type=Path, help="a .gguf file")
    parser.add_argument("folder", type=Path, help="holds locomo/ or beam/")
    parser.add_argument("--set", choices=["locomo", "beam"], default="locomo")
    parser.add_argument("--turns", type=int, default=24)
    parser.add_argument("--budget", type=int, default=4_000, help="in tokens")
    parser.add_argument("--against", type=Path, help="a checkout of another version")
    options = parser.parse_args()
    checkouts = {"This version": _HERE} | (
        {"The other": options.against} if options.against else {}
    )
    print_table(
        ["Prompts of", "Tokens", "Cached", "First token: median", "Mean"],
        (
            [name, *_measure(_prompts(checkout, options), options.model)]
            for name, checkout in checkouts.items()
        ),
    )


if __name__ == "__main__":
    main()
