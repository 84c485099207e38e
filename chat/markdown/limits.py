"""What one text may cost. The limits are far above what a model writes in earnest."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

MAX_CHARACTERS = 200_000
MAX_NESTING = 40
MAX_TOKENS = 60_000
MAX_ADDRESS_CHARACTERS = 1_000_000
MAX_FORMULA_CHARACTERS = 4_000
MAX_HIGHLIGHTED_CHARACTERS = 30_000
MAX_HIGHLIGHTED_LINE_CHARACTERS = 500
MAX_CPU_SECONDS = 0.5


class TooComplex(Exception):
    pass


class Budget:
    """Processor time, not the clock's, so that a busy machine renders the same page."""

    def __init__(self) -> None:
        self._deadline = time.thread_time() + MAX_CPU_SECONDS

    @property
    def spent(self) -> bool:
        return time.thread_time() > self._deadline

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave out work that a process does once, so that its first page is like its others."""
        began = time.thread_time()
        yield
        self._deadline += time.thread_time() - began
