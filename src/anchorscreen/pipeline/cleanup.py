"""Removing the working files that no run will ask for again."""

import re
import shutil
from pathlib import Path

from anchorscreen.files import DIGEST_LENGTH, PARTIAL

DIGEST = f"[0-9a-f]{{{DIGEST_LENGTH}}}"
_OF_JOB = re.compile(rf"(download|load|fit|conclude|validate)_({DIGEST})\w*\.(log|tsv)")


def remove_unfinished(folder: Path) -> None:
    """What killed jobs were writing."""
    for path in list(folder.glob(f"work/**/{PARTIAL}*")):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def remove_other_screens(work: Path) -> None:
    """The working files, logs and timings of earlier data or code."""
    for path in work.parent.iterdir():
        if re.fullmatch(DIGEST, path.name) and path != work:
            shutil.rmtree(path)
    for path in [p for name in ("logs", "benchmarks") for p in work.parents[1].glob(f"{name}/*")]:
        if (of_job := _OF_JOB.fullmatch(path.name)) and of_job[2] != work.name:
            path.unlink()
