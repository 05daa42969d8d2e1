"""Running a rule's script, with its arguments taken from the signature of its `main`."""

import argparse
import inspect
import json
import os
import resource
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from anchorscreen.errors import InputError, MethodError, is_disk_full
from anchorscreen.machine import machine_memory_gb
from anchorscreen.pipeline.failures import FINISHED, STARTED
from anchorscreen.pipeline.launching import SUPERVISOR
from anchorscreen.progress import DISK_FULL, ERROR, allow_any_name

if TYPE_CHECKING:
    from anchorscreen.core.settings import Settings

_PARSERS: dict[Any, dict[str, Any]] = {
    Path: {"type": Path},
    Path | None: {"type": Path, "nargs": "?"},
    list[Path]: {"type": Path, "nargs": "*"},
    dict[str, Any]: {"type": json.loads},
    int: {"type": int},
    str: {"type": str},
}


def run(main: Callable[..., None]) -> None:
    """The rule sends stderr to the log, from which the workflow reports any failure."""
    allow_any_name()
    parser = argparse.ArgumentParser(description=main.__doc__)
    for name, parameter in inspect.signature(main).parameters.items():
        kind = parameter.annotation
        # What has no parser of its own is a model of settings, given as JSON.
        options = _PARSERS.get(kind) or {"type": kind.model_validate_json}
        parser.add_argument(f"--{name}", required=True, **options)
    arguments = vars(parser.parse_args())
    if supervisor := _supervisor():
        threading.Thread(target=_stop_with, args=[supervisor], daemon=True).start()
    announce(f"the step {Path(sys.argv[0]).stem}")
    try:
        main(**arguments)
    except Exception as error:
        if not isinstance(error, InputError):
            traceback.print_exc()
        sys.exit(ERROR + " ".join(_explain(error).split("\n")))
    # Snakemake's benchmark files sample the memory, and miss brief peaks. Linux counts in KiB.
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{FINISHED}, with a peak of {peak_mb} MB", file=sys.stderr)


def announce(what: str) -> None:
    """Note in the log what to name, should this job fail."""
    print(STARTED + what, file=sys.stderr, flush=True)


def memory_limit(settings: "Settings") -> float | None:
    """On a cluster, a job's own machine says nothing about those of the others."""
    return settings.memory_gb or (machine_memory_gb() if _supervisor() else None)


def _supervisor() -> psutil.Process | None:
    """The Snakemake that runs the whole workflow, if it started this job itself."""
    ancestors = psutil.Process().parents()
    return next((p for p in ancestors if str(p.pid) == os.environ.get(SUPERVISOR)), None)


def _stop_with(supervisor: psutil.Process) -> None:
    """An orphan of a killed run would compete with the next run for the cores and the files."""
    with suppress(psutil.NoSuchProcess):
        while supervisor.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGTERM)


def _explain(error: Exception) -> str:
    if isinstance(error, InputError | MethodError):
        return str(error)
    if is_disk_full(error):
        return DISK_FULL
    if isinstance(error, MemoryError):
        return "out of memory. Give the job more, or set `max_genes`."
    return f"{type(error).__name__}: {error}"
