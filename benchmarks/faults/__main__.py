"""python -m benchmarks.faults [--sqlite] [--kills 100] [--seed 1]. See docs/figures.md."""

import argparse
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

from benchmarks.faults.model import UnreliableModel
from benchmarks.harness import scratch_installation
from tests.support.fake_provider import FakeProvider
from tests.support.servers import Postgres, Redis


class _CrashingPostgres(Postgres):
    # No checkpoint is written, so the next start has to recover.
    _stop_signal = signal.SIGQUIT


class _CrashingRedis(Redis):
    _stop_signal = signal.SIGKILL


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sqlite", action="store_true", help="In place of PostgreSQL and Redis.")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=Path, help="Keep what the processes print in this file.")
    options = parser.parse_args()

    model = UnreliableModel(options.seed)
    with ExitStack() as stack:
        servers: dict[str, Postgres | Redis] = {}
        if not options.sqlite:
            servers["PostgreSQL"] = stack.enter_context(_CrashingPostgres())
            servers["Redis"] = stack.enter_context(_CrashingRedis())
        installation = scratch_installation(
            DATABASE_URL=servers["PostgreSQL"].url if servers else "",
            REDIS_URL=servers["Redis"].url if servers else "",
            OPENAI_BASE_URL=stack.enter_context(FakeProvider(model)).url,
            OPENAI_API_KEY="",
            LONGTHREAD_MODEL="fake-model",
            LONGTHREAD_SUMMARIZER="model",
            LONGTHREAD_EMBEDDING_MODEL="none",
            # So that a stall ends within the run.
            LONGTHREAD_REPLY_SECONDS="4",
            LONGTHREAD_SUMMARY_SECONDS="4",
        )
        folder = stack.enter_context(installation)
        from benchmarks.faults.run import run

        log = options.log or folder / "output.log"
        return 0 if run(options.seed, options.kills, servers, model, log) else 1


if __name__ == "__main__":
    sys.exit(main())
