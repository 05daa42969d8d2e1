"""Lines for the person who is waiting. They pass through Snakemake and into a job's output."""

import io
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
PREFIX = "anchorscreen: "
ERROR = f"{PREFIX}error: "
DISK_FULL = "the disk is full. Free some space, and run the same command again."
_SECONDS = 5
_prefix: ContextVar[str | None] = ContextVar("prefix", default=PREFIX)


def allow_any_name() -> None:
    """A gene's name must not crash a program whose terminal cannot show it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@contextmanager
def speaking(aloud: bool) -> Iterator[None]:
    """For a call from Python, whose lines nothing has to pick out of Snakemake's."""
    token = _prefix.set("" if aloud else None)
    try:
        yield
    finally:
        _prefix.reset(token)


def say(message: str) -> None:
    if (prefix := _prefix.get()) is not None:
        print(prefix + message, flush=True)


class Progress:
    """Says now and then how far a long step is."""

    def __init__(self, what: str, total: int = 0) -> None:
        self.what, self.total, self.done = what, total, 0
        self._said = time.monotonic()

    def update(self, amount: int = 1) -> None:
        self.done += amount
        if time.monotonic() - self._said >= _SECONDS:
            self._said = time.monotonic()
            of_total = f" of {self.total:,}" if self.total >= self.done else ""
            say(f"  {self.done:,}{of_total} {self.what}")

    def counting(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            yield item
            self.update()
