"""`anchorscreen run`: the workflow, with plain progress and the answer at the end."""

import ctypes
import errno
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import IO, Any

from anchorscreen.cli.arguments import assemble
from anchorscreen.cli.snakemake_options import snakemake_command
from anchorscreen.errors import InputError
from anchorscreen.files import digest, read_json, write_text
from anchorscreen.io.folder import PROVENANCE, ResultsFolder
from anchorscreen.pipeline.layout import Layout
from anchorscreen.pipeline.supervision import check_out
from anchorscreen.progress import DISK_FULL, ERROR, PREFIX

_STEPS_DONE = re.compile(r"(\d+) of (\d+) steps \(\d+%\) done")
_PROGRESS_SECONDS = 5
_ONLY_PRINTS = {"-n", "--dry-run", "--dag", "--rulegraph", "--summary"}
_PARENT_DEATH_SIGNAL = 1


def main(given: dict[str, Any]) -> int:
    extra = given.pop("snakemake")
    config = assemble(given)
    datasets = config.resolved()
    for settings in datasets.values():
        if settings.data and not Path(settings.data).exists():
            raise InputError(f"{settings.data}: no such file.")
    out = Path(config.out).expanduser()
    layouts = [Layout(out / name, settings) for name, settings in datasets.items()]
    check_out(out, layouts)
    resolved = {name: settings.given() for name, settings in datasets.items()}
    values = {"out": ".", "seed": config.seed, "datasets": resolved}
    # Named by its content, since a cluster's jobs read it long after another run may have started.
    config_file = Path(".anchorscreen", f"config_{digest(values)}.json")
    write_text(out / config_file, json.dumps(values))
    command = snakemake_command(config_file, config.cores, extra)
    status = _snakemake(command, out, verbatim=bool(extra))
    for layout in layouts if status == 0 and not _ONLY_PRINTS & set(extra) else ():
        _show_answer(layout)
    return status


def _environment(out: Path) -> dict[str, str]:
    """Snakemake keeps a cache at home, and the commands that it starts belong to this install."""
    variables = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])}
    if not os.access(Path.home(), os.W_OK):
        variables["XDG_CACHE_HOME"] = str(out.absolute() / ".anchorscreen")
    return {**os.environ, **variables}


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _snakemake(command: list[str], out: Path, verbatim: bool) -> int:
    piped: dict[str, Any] = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "errors": "replace",
    }
    with subprocess.Popen(
        command, cwd=out, env=_environment(out), preexec_fn=_die_with_parent,
        **({} if verbatim else piped),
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
    errors, others, said, shown = [], [], set(), time.monotonic()
    for line in output:
        if line.startswith(ERROR):
            errors.append(line.rstrip())
        elif os.strerror(errno.ENOSPC) in line:  # Snakemake's own files did not fit
            errors.append(ERROR + DISK_FULL)
        elif line.startswith(PREFIX):
            if line not in said:
                print(line.removeprefix(PREFIX), end="", flush=True)
            said.add(line)
        elif (done := _STEPS_DONE.match(line)) and time.monotonic() - shown > _PROGRESS_SECONDS:
            shown = time.monotonic()
            print(f"{done[1]} of {done[2]} steps done", flush=True)
        else:
            others.append(line)
    return list(dict.fromkeys(errors)), others[-15:]


def _show_answer(layout: Layout) -> None:
    """Another target, such as `export_folds`, may have left the results of other settings."""
    if ResultsFolder(layout.folder).is_current(layout.results_key):
        about = read_json(layout.folder / PROVENANCE)
        title = about["name"] + " (simulated)" * about["simulated"]
        print(f"\n{title}: {about['answer']}\nReport: {layout.folder / 'report.html'}")
