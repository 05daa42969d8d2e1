"""`anchorscreen run`: the workflow, with a lock, plain progress and the answer at the end."""

import ctypes
import errno
import fcntl
import json
import os
import re
import signal
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

from anchorscreen.cli.arguments import assemble
from anchorscreen.errors import InputError
from anchorscreen.files import PARTIAL, read_json, write_text
from anchorscreen.machine import machine_memory_gb, usable_cpus
from anchorscreen.progress import DISK_FULL, ERROR, PREFIX
from anchorscreen.resources import bundled

_STEPS_DONE = re.compile(r"(\d+) of (\d+) steps \(\d+%\) done")
_PROGRESS_SECONDS = 5
_PARENT_DEATH_SIGNAL = 1
# Options whose value is a path from where the user stands, though Snakemake runs in the results.
_PATH_OPTIONS = ("--profile", "--workflow-profile", "--report", "--conda-prefix")


def main(given: dict[str, Any]) -> int:
    extra = given.pop("snakemake")
    config = assemble(given)
    datasets = config.resolved()
    for settings in datasets.values():
        if settings.data and not Path(settings.data).exists():
            raise InputError(f"{settings.data}: no such file.")
    out = Path(config.out).expanduser()
    shared = out / ".anchorscreen"
    shared.mkdir(parents=True, exist_ok=True)
    with (shared / "lock").open("a") as lock:
        _acquire(lock, out)
        for leftover in [path for name in datasets for path in (out / name).rglob(f"{PARTIAL}*")]:
            leftover.unlink(missing_ok=True)
        resolved = {name: settings.given() for name, settings in datasets.items()}
        write_text(
            shared / "config.json",
            json.dumps({"out": ".", "seed": config.seed, "datasets": resolved}),
        )
        status = _snakemake(_command(config.cores, extra), out, lock, verbatim=bool(extra))
    if status == 0 and not any(
        word in extra for word in ("-n", "--dry-run", "--dag", "--rulegraph")
    ):
        for name in datasets:
            _show_answer(out / name)
    return status


def _acquire(lock: IO[str], out: Path) -> None:
    """The system frees this lock when its holders die, so a killed run never needs unlocking."""
    for _ in range(20):  # a run that was just killed needs a moment to go
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.05)
    raise InputError(
        f"{out}: another run is using this folder. Wait for it, or choose another --out."
    )


def _command(cores: int | None, extra: list[str]) -> list[str]:
    words = [
        part
        for word in extra
        for part in (word.split("=", 1) if word.startswith(_PATH_OPTIONS) else [word])
    ]
    for k, (option, value) in enumerate(pairwise(words), start=1):
        is_path = option in ("--report", "--conda-prefix") or Path(value).exists()
        if option in _PATH_OPTIONS and is_path and not value.startswith("-"):
            words[k] = str(Path(value).absolute())
    own = ["--configfile", ".anchorscreen/config.json"]
    if not {"--profile", "--executor", "-e"} & set(words):
        own += ["--cores", str(min(cores or usable_cpus(), usable_cpus()))]
        own += ["--resources", f"mem_mb={int(machine_memory_gb() * 1024)}"]
    elif cores:
        own += ["--cores", str(cores)]
    own += ["--snakefile", str(bundled("workflow") / "Snakefile"), "--scheduler", "greedy"]
    start = [sys.executable, "-P", str(bundled("scripts") / "start.py")]
    return [*start, *own, "--rerun-incomplete", "--nolock", *words]


def _environment(out: Path) -> dict[str, str]:
    """Snakemake keeps a cache at home, and the commands that it starts belong to this install."""
    variables = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])}
    if not os.access(Path.home(), os.W_OK):
        variables["XDG_CACHE_HOME"] = str(out.absolute() / ".anchorscreen")
    return {**os.environ, **variables}


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _snakemake(command: list[str], out: Path, lock: IO[str], verbatim: bool) -> int:
    piped: dict[str, Any] = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "errors": "replace",
    }
    with subprocess.Popen(
        command, cwd=out, env=_environment(out), pass_fds=[lock.fileno()],
        preexec_fn=_die_with_parent, **({} if verbatim else piped),
    ) as process:  # fmt: skip
        # Snakemake gets an interrupt too, and needs time to cancel its jobs.
        signal.signal(signal.SIGINT, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: process.send_signal(signal.SIGINT))
        errors, tail = _relay(process.stdout) if process.stdout else ([], [])
    if process.returncode and not verbatim:
        unexplained = f"{''.join(tail)}{ERROR}the workflow stopped. Its logs are in {out}/*/logs."
        print("\n".join(errors) or unexplained, file=sys.stderr)
    return int(process.returncode != 0)


def _relay(output: IO[str]) -> tuple[list[str], list[str]]:
    """Pass on notes and progress. Returns the errors, and Snakemake's last words."""
    errors, others, shown = [], [], time.monotonic()
    for line in output:
        if line.startswith(ERROR):
            errors.append(line.rstrip())
        elif os.strerror(errno.ENOSPC) in line:  # Snakemake's own files did not fit
            errors.append(ERROR + DISK_FULL)
        elif line.startswith(PREFIX):
            print(line.removeprefix(PREFIX), end="", flush=True)
        elif (done := _STEPS_DONE.match(line)) and time.monotonic() - shown > _PROGRESS_SECONDS:
            shown = time.monotonic()
            print(f"{done[1]} of {done[2]} steps done", flush=True)
        else:
            others.append(line)
    return list(dict.fromkeys(errors)), others[-15:]


def _show_answer(folder: Path) -> None:
    if (path := folder / "work/answer.json").exists():
        answer = read_json(path)
        label = " (simulated)" if answer["simulated"] else ""
        print(f"\n{folder.name}{label}: {answer['answer']}\nReport: {folder / 'report.html'}")
