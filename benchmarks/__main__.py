"""Time every feature through the interfaces that users call, beside a peer where there is one."""

import argparse
import os
import platform
import tempfile
from importlib import import_module
from pathlib import Path

QUICK = ["genes", "estimators", "reading", "validation", "commands", "competitors", "prediction"]
LONG = ["protocol", "cells", "scaling", "cell_defaults"]
LONG += [
    "prediction_parts",
    "calibration",
    "genotypes",
    "anchors",
    "error_rates",
    "subsamples",
    "report",
    "real_screens",
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Of {QUICK + LONG}, or all. Default: {QUICK}.")
    parser.add_argument("--seed", type=int, default=2027, help="Of the simulated inputs.")
    parser.add_argument("--keep", type=Path, help="A folder to work in, kept afterwards.")
    given = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for part in QUICK + LONG if given.parts == ["all"] else given.parts or QUICK:
        print(f"\n## {part}\n", flush=True)
        with tempfile.TemporaryDirectory() as temporary:
            folder = (given.keep or Path(temporary)).absolute() / part
            folder.mkdir(parents=True, exist_ok=True)
            import_module(f"benchmarks.{part}").main(folder, given.seed)
