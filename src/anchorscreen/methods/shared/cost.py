"""The time and memory of one fit, from its size.

Rates were measured on one core of an AMD EPYC (Zen 3), on the simulated screens of
`make benchmark PARTS=genes`. They only size jobs, which ask for four times the estimated time.
"""

from typing import Any, NamedTuple

from anchorscreen.solvers.limits import HELD_ENTRIES, holds_factor

FLOAT32_FLOPS = 85e9
_SECONDS_PER_VALUE = 2e-8  # to fetch, centre and scale it
_BYTES_PER_VALUE = 28  # float64 as fetched, standardised and transposed, and a float32 copy
# A Gram product, in flops for each of rows × genes². Few rows take float32, and many float64.
_FLOAT32_GRAM, _FLOAT64_GRAM = 1.3, 2.4
# One response's lasso path to 8 predictors: its set-up, and its scans of each gene.
_PATH_SECONDS, _PATH_SECONDS_PER_GENE = 1.2e-5, 7e-9
_PATH_GROWTH = 1.4  # the power of its length, from paths of 8 and 30 predictors
_SECONDS_PER_PAIR, _BYTES_PER_PAIR = 2e-7, 30  # of a method that scores them all


class Size(NamedTuple):
    rows: float
    genes: int
    causes: int
    targets: int


class Cost(NamedTuple):
    seconds: float
    bytes: float = 0


def samples(size: Size) -> dict[str, Cost]:
    values = size.rows * size.genes
    held = _BYTES_PER_VALUE * min(values, HELD_ENTRIES)
    return {"samples": Cost(values * _SECONDS_PER_VALUE, held)}


def gram(size: Size) -> dict[str, Cost]:
    """In float32 alone where the rows stand for the exact entries, and else in float64 as well."""
    flops, width = (_FLOAT32_GRAM, 4) if holds_factor(*size[:2]) else (_FLOAT64_GRAM, 4 + 8)
    entries = size.genes**2
    return samples(size) | {
        "gram": Cost(flops * size.rows * entries / FLOAT32_FLOPS, width * entries)
    }


def lasso_paths(size: Size, options: Any) -> dict[str, Cost]:
    each = _PATH_SECONDS + size.genes * _PATH_SECONDS_PER_GENE
    seconds = size.genes * each * (options.max_predictors / 8) ** _PATH_GROWTH
    return gram(size) | {repr(options): Cost(seconds + samples(size)["samples"].seconds)}


def every_pair(size: Size, options: Any) -> dict[str, Cost]:
    pairs = size.causes * size.genes
    return samples(size) | {repr(options): Cost(pairs * _SECONDS_PER_PAIR, pairs * _BYTES_PER_PAIR)}
