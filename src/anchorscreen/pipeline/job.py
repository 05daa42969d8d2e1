"""Running one step as a script, with its arguments taken from the step's signature."""

import argparse
import gc
import inspect
import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

# Before a step's libraries: to find a setting's description, pydantic searches all loaded modules.
import anchorscreen.settings.analysis  # noqa: F401
from anchorscreen.errors import InputError, is_disk_full
from anchorscreen.pipeline.launching import SUPERVISOR
from anchorscreen.progress import DISK_FULL, ERROR, allow_any_name

# Most of a small job is importing and exiting, and a fifth of that is collecting no garbage.
gc.disable()

_PARSERS: dict[Any, dict[str, Any]] = {
    Path: {"type": Path},
    Path | None: {"type": Path, "nargs": "?"},
    list[Path]: {"type": Path, "nargs": "*"},
    dict[str, Any]: {"type": json.loads},
    int: {"type": int},
    str: {},
}


def run(step: Callable[..., None]) -> None:
    gc.freeze()
    gc.enable()
    allow_any_name()
    parser = argparse.ArgumentParser(description=step.__doc__)
    for name, parameter in inspect.signature(step).parameters.items():
        parser.add_argument(f"--{name}", required=True, **_PARSERS[parameter.annotation])
    arguments = vars(parser.parse_args())
    if SUPERVISOR in os.environ:
        threading.Thread(target=_stop_with, args=[int(os.environ[SUPERVISOR])], daemon=True).start()
    try:
        step(**arguments)
    except Exception as error:
        # To the terminal, and to the log for a job whose terminal is elsewhere.
        message = ERROR + " ".join(_explain(error, step.__name__).split("\n"))
        print(message, flush=True)
        if not isinstance(error, InputError):
            traceback.print_exc()
        sys.exit(message)
    sys.stdout.flush()
    os._exit(0)


def _stop_with(pid: int) -> None:
    """An orphan of a killed run could write over what the next run, with other settings, makes."""
    with suppress(psutil.NoSuchProcess):
        supervisor = psutil.Process(pid)
        while supervisor.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    os._exit(1)


def _explain(error: Exception, step: str) -> str:
    if isinstance(error, InputError):
        return str(error)
    if is_disk_full(error):
        return DISK_FULL
    if isinstance(error, MemoryError):
        return f"{step} ran out of memory. Give it more, or set `max_genes`."
    return f"{step} failed with {type(error).__name__}: {error}. Its log has the traceback."
