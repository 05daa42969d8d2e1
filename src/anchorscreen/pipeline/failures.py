"""Telling the user why a run stopped, from the logs of jobs that may have run on other machines."""

from collections.abc import Iterator
from pathlib import Path

from anchorscreen.progress import ERROR

STARTED, FINISHED = "anchorscreen: started ", "anchorscreen: finished"
OWN_METHOD = "your method "


def failures(out: Path, since: float) -> list[str]:
    """One line for each thing that went wrong."""
    logs = sorted(log for log in out.glob("*/logs/*.log") if log.stat().st_mtime >= since - 1)
    messages: dict[str, str] = {}
    for log in logs:
        for message, advice in _failure(log):
            messages.setdefault(message, f"{ERROR}{message}{advice}")
    return list(messages.values())


def _failure(log: Path) -> Iterator[tuple[str, str]]:
    lines = log.read_text(errors="replace").splitlines()
    started = [line.removeprefix(STARTED) for line in lines if line.startswith(STARTED)]
    errors = [line.removeprefix(ERROR) for line in lines if line.startswith(ERROR)]
    if not started or any(line.startswith(FINISHED) for line in lines):
        return
    what, where = started[-1], f" Its log is {log.absolute()}"
    if not errors:
        yield f"{what} stopped without a message. It may have run out of memory or time.", where
    elif what.startswith(OWN_METHOD) or any(line.startswith("Traceback") for line in lines):
        yield f"{what} failed: {errors[-1].removesuffix('.')}.", where
    else:  # a message about the input says all that there is to know
        yield errors[-1], ""
