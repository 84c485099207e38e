"""The run itself: traffic, faults on a seeded schedule, and then a wait for things to settle."""

import random
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event
from typing import Protocol

from django.db import connection
from django.db.models import Max

from benchmarks.faults.checks import CHECKS, find_problems
from benchmarks.faults.model import UnreliableModel
from benchmarks.faults.services import Service
from benchmarks.faults.traffic import Ledger, Person
from benchmarks.harness import print_table
from chat.models import Reply
from memory.models import Segment
from tests.support.processes import free_port, wait_until

_PEOPLE = ["ada", "ben", "cy"]
_KILLS_PER_RESTART = 20
#: Beyond a lease, and the longest wait before a failed summary's next try.
_SETTLE_SECONDS = 150


class Server(Protocol):
    def start(self) -> None: ...
    def stop(self) -> None: ...


def run(
    seed: int, kills: int, servers: Mapping[str, Server], model: UnreliableModel, log: Path
) -> bool:
    """Print the figures and the checks, and return whether all of those hold."""
    ledger, began = Ledger(), time.monotonic()
    with ExitStack() as stack:
        services = []
        # Without Redis there can be only one web process.
        for port in [*(free_port() for _ in range(2 if servers else 1)), None, None]:
            services.append(Service(log, port))
            stack.callback(services[-1].kill)
        with _traffic(seed, services, ledger):
            faults = _do_harm(random.Random(seed), kills, services, servers)
        model.mended = True
        ended = time.monotonic()
        while (problems := find_problems(ledger)) and time.monotonic() < ended + _SETTLE_SECONDS:
            time.sleep(1)
        settled = time.monotonic()
        for service in services:
            service.wait_until_working()

    figures = {
        **faults,
        **{f"Provider {outcome}": count for outcome, count in sorted(model.outcomes.items())},
        **{
            f"Requests: {status or 'no answer'}": n for status, n in sorted(ledger.statuses.items())
        },
        "Acknowledged by the composer": len(ledger.acknowledged) - len(ledger.offsets),
        "Acknowledged by the API": len(ledger.offsets),
        "Replies finished": Reply.objects.filter(ending=Reply.Ending.FINISHED).count(),
        "Segments": Segment.objects.count(),
        "Highest level": Segment.objects.aggregate(level=Max("level", default=0))["level"],
        "Seconds of faults": round(ended - began),
        "Seconds to settle": round(settled - ended),
    }
    rows = [[name, f"{figure:,}"] for name, figure in figures.items()]
    for check in CHECKS:
        found = problems.get(check.__name__)
        verdict = f"FAILS in {len(found)} places: {found[0]}" if found else "holds"
        rows.append([f"`{check.__name__}`", verdict])
    print_table([f"Seed {seed}", connection.display_name], rows)
    return not problems


@contextmanager
def _traffic(seed: int, services: list[Service], ledger: Ledger) -> Iterator[None]:
    urls = [f"http://127.0.0.1:{service.port}" for service in services if service.port]
    stop = Event()
    people = [Person(name, seed, urls, ledger, stop) for name in _PEOPLE]
    for service in services:
        service.wait_until_working()
    with ThreadPoolExecutor(2 * len(people)) as pool:
        sending = [pool.submit(send) for one in people for send in (one.chat, one.observe)]
        try:
            # Or a short run could end before anything was there to lose.
            wait_until(lambda: 0 < len(ledger.offsets) < len(ledger.acknowledged))
            yield
        finally:
            stop.set()
    for sender in sending:
        sender.result()


def _do_harm(
    dice: random.Random, kills: int, services: list[Service], servers: Mapping[str, Server]
) -> Counter[str]:
    webs = [service for service in services if service.port]
    workers = [service for service in services if not service.port]
    steps = [("Web processes killed", "Workers killed")[n % 2] for n in range(kills)]
    steps += [*servers] * -(-kills // _KILLS_PER_RESTART)
    dice.shuffle(steps)
    done: Counter[str] = Counter()
    for step in steps:
        if server := servers.get(step):
            # A process that starts without its servers refuses to run, which is not a fault.
            for service in services:
                service.wait_until_working()
            server.stop()
            time.sleep(dice.uniform(0, 3))
            server.start()
            done[f"{step} restarts"] += 1
            continue
        victim = dice.choice(webs if step.startswith("Web") else workers)
        victim.wait_until_working()
        time.sleep(dice.uniform(0.5, 3))
        victim.wait_until_working()
        victim.kill_and_restart()
        done[step] += 1
    return done
