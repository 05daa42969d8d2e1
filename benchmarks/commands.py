"""The commands and `validate` on small inputs, in wall seconds, beside release 0.1.0."""

import statistics
import sys
import time

from anchorscreen import validate
from benchmarks.measure import PUBLIC, command, first_release, header, row, timed


def main(folder, seed):
    block, release = PUBLIC / "yeast/blocks/block_01.tsv", first_release(folder)
    for variables in (None, release):  # compiles the kernels
        command("run", "--subsamples", 1, "--out", folder / f"warm{bool(variables)}", env=variables)
    if block.exists():
        beside_the_release(folder, block, release)
    command("simulate", folder / "yeast.h5ad", "--size", "yeast", "--seed", seed)
    header("command", "seconds", "GB, all processes")
    for title, words in {
        "--help": ["--help"],
        "check, yeast size": ["check", folder / "yeast.h5ad"],
        "run, the demo": ["run", "--out", folder / "demo"],
        "the same again": ["run", "--out", folder / "demo"],
    }.items():
        result = command(*words)
        row(title, result.seconds, result.gb or "")


def beside_the_release(folder, block, release):
    def call():
        start = time.perf_counter()
        validate(block, n_jobs=2, progress=False)
        return time.perf_counter() - start

    program = f"import anchorscreen; anchorscreen.validate({str(block)!r}, n_jobs=2)"
    validate(block, subsamples=1, progress=False)
    ways = {
        "`run` of 0.1.0": lambda k: (
            command("run", block, "--out", folder / f"old{k}", env=release).seconds
        ),
        "`run`": lambda k: command("run", block, "--out", folder / f"new{k}").seconds,
        "`validate`": lambda _: call(),
        "`validate`, with starting Python and all imports": lambda _: (
            timed([sys.executable, "-c", program]).seconds
        ),
    }
    rounds = [{title: way(k) for title, way in ways.items()} for k in range(3)]
    medians = {title: statistics.median(times[title] for times in rounds) for title in ways}
    header("block_01 on 2 cores", "seconds, median of three", "share of 0.1.0's")
    for title, seconds in medians.items():
        row(title, seconds, seconds / medians["`run` of 0.1.0"])
    print()
