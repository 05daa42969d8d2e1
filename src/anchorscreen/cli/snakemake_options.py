"""The Snakemake command behind `anchorscreen run`."""

import argparse
import os
import re
import sys
from itertools import pairwise
from pathlib import Path

from anchorscreen.machine import machine_memory_gb, usable_cpus
from anchorscreen.resources import bundled

_PROFILE_OPTIONS = ("--profile", "--workflow-profile")
# Options whose value is a path from where the user stands, though Snakemake runs in the results.
_PATH_OPTIONS = (*_PROFILE_OPTIONS, "--report", "--conda-prefix")
_LOCAL_EXECUTORS = ("local", "dryrun", "touch")


def snakemake_command(config_file: Path, cores: int | None, extra: list[str]) -> list[str]:
    words = [
        part
        for word in extra
        for part in (word.split("=", 1) if word.startswith(_PATH_OPTIONS) else [word])
    ]
    for k, (option, value) in enumerate(pairwise(words), start=1):
        is_path = option not in _PROFILE_OPTIONS or Path(value).exists()
        if option in _PATH_OPTIONS and is_path and not value.startswith("-"):
            words[k] = str(Path(value).absolute())
    profile = os.environ.get("SNAKEMAKE_PROFILE", "")
    if profile and Path(profile).exists() and "--profile" not in words:
        words += ["--profile", str(Path(profile).absolute())]
    own = ["--configfile", str(config_file), *_limits(cores, words)]
    own += ["--snakefile", str(bundled("workflow") / "Snakefile"), "--scheduler", "greedy"]
    # The workflow has a lock of its own, which a killed run does not leave behind.
    own += ["--rerun-incomplete", "--nolock"]
    return [sys.executable, "-P", "-m", "snakemake", *own, *words]


def _limits(cores: int | None, words: list[str]) -> list[str]:
    """This machine's cores and memory, unless jobs run elsewhere or a profile has its own."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--executor", "-e")
    parser.add_argument("--profile", action="append", default=[])
    parser.add_argument("--workflow-profile", action="append", default=[])
    try:
        given = parser.parse_known_args(words)[0]
    except argparse.ArgumentError:  # Snakemake will say what is wrong
        return []
    settings: dict[str, str] = {}
    profiles = given.profile or [os.environ.get("SNAKEMAKE_PROFILE", "")]
    for name in [*profiles, *given.workflow_profile]:
        settings |= _profile_settings(name) if name not in ("", "none") else {}
    limits = ["--cores", str(cores)] if cores else []
    if (given.executor or settings.get("executor", "local")) not in _LOCAL_EXECUTORS:
        return limits
    if cores or not {"cores", "jobs"} & set(settings):
        limits = ["--cores", str(min(cores or usable_cpus(), usable_cpus()))]
    memory = ["--resources", f"mem_mb={int(machine_memory_gb() * 1024)}"]
    return limits if "resources" in settings else limits + memory


def _profile_settings(name: str) -> dict[str, str]:
    """Its top-level lines, as a profile may be a template. One not found may be a cluster's."""
    homes = [os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "/etc/xdg"]
    places = [Path(name), *(Path(home, "snakemake", name) for home in homes)]
    files = [Path(name), *(file for place in places for file in sorted(place.glob("config*.yaml")))]
    texts = [file.read_text(errors="replace") for file in files if file.is_file()]
    lines = re.findall(r"""(?m)^([\w-]+): *["']?([\w-]*)""", "\n".join(texts))
    return dict(lines) if texts else {"executor": "unknown"}
