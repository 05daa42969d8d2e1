"""The memory and time that each job asks for."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from anchorscreen.io.footprint import likely_bytes
from anchorscreen.io.sources import input_files
from anchorscreen.methods.registry import ENSEMBLE
from anchorscreen.pipeline.layout import Layout


def step_needs(layout: Layout, step: str, attempt: int, wildcards: Any = None) -> Mapping[str, int]:
    """Memory and minutes, with room to spare, and twice as much on each retry."""
    jobs = 1
    if step == "scores" and wildcards.method == ENSEMBLE:
        step = ENSEMBLE
    if step == "fit":
        protocol = layout.group(wildcards.group)["protocol"]
        step, jobs = "final_fit" if protocol["final"] else "fit", protocol["jobs"]
    if step == "plan" or not layout.plan_file.exists():  # the shape is not known yet
        paths = [*input_files(layout.settings), *filter(Path.exists, map(Path, layout.download()))]
        memory, seconds = 1200 + likely_bytes(paths) // 2**20, 60.0
    else:
        cost = layout.plan.costs[step]
        memory, seconds = cost.memory_mb, cost.seconds / jobs
    if step == "load":
        memory = max(memory, step_needs(layout, "plan", 1)["mem_mb"])
    return _grown(memory, seconds, attempt, (layout.settings.memory_gb or math.inf) * 1024)


def small_needs(attempt: int) -> Mapping[str, int]:
    return _grown(900, 60, attempt, math.inf)


def _grown(memory_mb: int, seconds: float, attempt: int, ceiling_mb: float) -> Mapping[str, int]:
    growth, minutes = 2 ** (attempt - 1), 10 + math.ceil(4 * seconds / 60)
    return {"mem_mb": int(min(memory_mb * growth, ceiling_mb)), "runtime": minutes * growth}
