"""Clocks, memory and the rows of the printed tables."""

import io
import os
import re
import subprocess
import sys
import tarfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil

PUBLIC = Path(os.environ.get("ANCHORSCREEN_DATA", Path(__file__).parents[2] / "shared" / "data"))


def row(*cells):
    print(
        "| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def header(*titles):
    row(*titles)
    print("|" + "---|" * len(titles))


def seconds(function, clock=time.process_time, budget=3.0, most=200):
    """The best of as many calls as fit in the budget."""
    times, start = [], time.perf_counter()
    while not times or (time.perf_counter() - start < budget and len(times) < most):
        before = clock()
        function()
        times.append(clock() - before)
    return min(times)


@contextmanager
def watched(process=None):
    """Wall seconds, and the peak resident GB of a process together with its children."""
    process, result, stop = process or psutil.Process(), SimpleNamespace(gb=0.0), threading.Event()

    def sample():
        while not stop.wait(0.25):
            try:
                family = [process, *process.children(recursive=True)]
                result.gb = max(result.gb, sum(p.memory_info().rss for p in family) / 2**30)
            except psutil.Error:
                continue

    thread, start = threading.Thread(target=sample), time.perf_counter()
    thread.start()
    try:
        yield result
    finally:
        result.seconds = time.perf_counter() - start
        stop.set()
        thread.join()


def peak_gb(function):
    """Of one call, beyond what was held before it."""
    import tracemalloc

    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**30


def first_release(folder):
    """The variables under which `command` runs release 0.1.0, unpacked from this clone."""
    if "ANCHORSCREEN_RELEASE" in os.environ:  # an unpacked copy, whose kernels are compiled
        folder = Path(os.environ["ANCHORSCREEN_RELEASE"])
    else:
        archive = subprocess.check_output(
            ["git", "archive", "73efe24"], cwd=Path(__file__).parents[1]
        )
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder := folder / "release", filter="data")
        needs = ["--no-deps", "--target", folder / "src", "plotly==7.3.0", "pooch==1.9.0"]
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *needs], check=True)
    return {**os.environ, "PYTHONPATH": str(folder / "src")}


def peer_python(folder, name, *requirements):
    """The Python of an environment with these packages, or the one that `<NAME>_PYTHON` names."""
    if given := os.environ.get(f"{name.upper()}_PYTHON"):
        return given
    subprocess.run([sys.executable, "-m", "venv", folder / name], check=True)
    python = folder / name / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "-q", *requirements], check=True)
    return python


def timed(words, **options):
    process = subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, **options)
    with watched(psutil.Process(process.pid)) as result:
        if process.wait():
            raise SystemExit(f"{' '.join(map(str, words))} failed")
    return result


def command(*words, **options):
    return timed([Path(sys.executable).with_name("anchorscreen"), *words], **options)


def steps(folder):
    """Jobs, their total seconds, and the largest one's true peak in GB, by rule."""
    jobs = [
        (
            path.stem.partition("_")[0],
            pd.read_csv(path, sep="\t")["s"][0],
            int(re.search(r"peak of (\d+) MB", (folder / f"logs/{path.stem}.log").read_text())[1]),
        )
        for path in folder.glob("benchmarks/*.tsv")
    ]
    by_rule = pd.DataFrame(jobs, columns=["rule", "s", "mb"]).groupby("rule")
    return pd.DataFrame(
        {"jobs": by_rule.size(), "s": by_rule["s"].sum(), "gb": by_rule["mb"].max() / 1024}
    )


def show_run(title, result, folder):
    print(f"{title}: {result.seconds:.0f} s, {result.gb:.2f} GB for all processes together\n")
    header("rule", "jobs", "seconds in all", "GB of the largest")
    for rule in steps(folder).itertuples():
        row(rule.Index, rule.jobs, round(rule.s), rule.gb)
    print()
