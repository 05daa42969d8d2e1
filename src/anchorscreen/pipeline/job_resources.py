"""The memory, time and threads that each job asks for."""

import math
from typing import NamedTuple

from anchorscreen.core.costs import estimate
from anchorscreen.io.footprint import likely_bytes
from anchorscreen.methods.shared.cost import Cost
from anchorscreen.pipeline.layout import Layout, batches

_SMALL_JOB = Cost(60, 900 * 2**20)
_SMALL_SCREEN = Cost(300, 1500 * 2**20)  # at worst, it has a dozen samples and 5000 genes
# Before a screen is read, only its files' size is known. From the 4.5 GB screen of `cells`:
_LOADING = Cost(80 / 2**30, 0.5)  # for each byte
_LOADING_BYTES = 1500 * 2**20  # for the libraries, and the blocks in hand
_UNSEEN_BYTES = 2**32  # taken as the size of a download, or of a simulation of cells
_SPARE_MINUTES, _SPARE_FACTOR = 10, 4  # nodes differ, and a job that is cut off is lost
_WORTH_TWO_THREADS = 30  # seconds


class Request(NamedTuple):
    mem_mb: int
    runtime: int  # in minutes
    threads: int


def request(layout: Layout | None, stage: str, attempt: int = 1) -> Request:
    """Memory and time double on each retry."""
    cost, threads, ceiling = _SMALL_JOB, 1, math.inf
    if layout is not None:
        cost, threads = _cost(layout, stage), layout.settings.threads
        ceiling = (layout.settings.memory_gb or math.inf) * 1024
        if stage != "fit" and cost.seconds > _WORTH_TWO_THREADS:  # no other job can run meanwhile
            threads = max(threads, 2)
    growth, minutes = (
        2 ** (attempt - 1),
        _SPARE_MINUTES + math.ceil(_SPARE_FACTOR * cost.seconds / 60),
    )
    return Request(int(min(cost.bytes / 2**20 * growth, ceiling)), minutes * growth, threads)


def _cost(layout: Layout, stage: str) -> Cost:
    if stage == "validate":
        return _SMALL_SCREEN
    if stage != "load" and layout.is_loaded():
        cost = getattr(estimate(layout.plan, layout.settings.max_genes), stage)
        jobs = len(batches(layout.plan, layout.plan.groups[0])) if stage == "fit" else 1
        return cost._replace(seconds=cost.seconds / jobs)
    files, simulate = layout.settings.screen_files(), layout.settings.simulate
    unseen = layout.download() or (simulate and simulate.size == "cells")
    size = _UNSEEN_BYTES if unseen else sum(path.stat().st_size for path in files if path.is_file())
    held = likely_bytes([path for path in files if path.is_file()])
    return Cost(size * _LOADING.seconds, _LOADING_BYTES + held + size * _LOADING.bytes)
