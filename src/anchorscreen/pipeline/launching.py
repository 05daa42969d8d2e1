"""The shell words that start a rule's script."""

import os
import shlex
import sys
from pathlib import Path

from anchorscreen.resources import PACKAGE, bundled

SUPERVISOR = "ANCHORSCREEN_SUPERVISOR"  # the process that a job should not outlive
# Libraries start one thread each. Steps that can use more start their own, up to the allocation.
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS",
    "BLIS_NUM_THREADS", "NUMBA_NUM_THREADS", "ARROW_IO_THREADS",
)  # fmt: skip


def script_command(name: str, cache: Path, conda: bool) -> str:
    """`cache` is a folder for what can be stored neither in the install nor at home."""
    variables = dict.fromkeys(_THREAD_VARIABLES, "1")
    if not os.access(Path.home(), os.W_OK):
        variables["MPLCONFIGDIR"] = str(cache / "matplotlib")
        variables["XDG_CACHE_HOME"] = str(cache)
        if not os.access(PACKAGE, os.W_OK) and "NUMBA_CACHE_DIR" not in os.environ:
            variables["NUMBA_CACHE_DIR"] = str(cache / "numba")
    python = sys.executable
    if conda:  # the environment has the dependencies, and this very package is lent to it
        python, variables["PYTHONPATH"] = "python", str(_lent_package(cache))
    words = [f"{key}={value}" for key, value in variables.items()]
    return shlex.join(["env", *words, python, "-P", str(bundled("scripts") / name)])


def _lent_package(cache: Path) -> Path:
    link = cache / "path" / PACKAGE.name
    if link.resolve() != PACKAGE.resolve():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(PACKAGE)
    return link.parent
