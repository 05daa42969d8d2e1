"""The time and memory of each stage of a run, from the screen's size.

Rates were measured on one core, on the screens of `make benchmark PARTS="protocol cells"`.
"""

import math
from typing import NamedTuple

from anchorscreen.core.plan import Plan
from anchorscreen.errors import InputError
from anchorscreen.methods import METHODS
from anchorscreen.methods.shared.cost import Cost, Size
from anchorscreen.methods.shared.variant import Variant

_PROCESS = Cost(2, 700e6)  # the libraries, and on a cluster the two Snakemakes around a job
_HELD_BYTES = 2**29  # a larger matrix is streamed from disk
_BLOCK_VALUES, _BYTES_PER_BLOCK_VALUE = 2**24, 30  # a block in hand, dense and in its copies
_READING_SECONDS = 5e-8  # for each value, to parse, normalise and pool it
_TESTING_SECONDS = 9e-8  # for each value, to rank it among the controls
_CONTROL_COPIES = 2  # as read, and sorted by gene
_BYTES_PER_EFFECT = 50  # its mean, change, error and p-value, and two working copies
_FIT_SECONDS = 0.003  # of the Python around one fit
# A tallied pair and its copies while summing, and how many a response collects, for each method.
_BYTES_PER_TALLY, _TALLIES_PER_RESPONSE = 60, 240
_SUMMED_SHARE = 0.25  # of those bytes, once a fold's tallies are summed
_BYTES_PER_SCORE = 16  # a kept score and its coefficient
_JUDGING = Cost(4e-7, 100)  # for each pair: seconds for a curve, and bytes for the ranking in hand
_REPORT_SECONDS = 4
_MOST_AT_ONCE = 6  # five inner folds, or two rules on three sets of pairs


class Costs(NamedTuple):
    """A stage's seconds are those of all its jobs, and its bytes those of the largest."""

    load: Cost
    fit: Cost
    conclude: Cost

    @property
    def peak_gb(self) -> float:
        return max(stage.bytes for stage in self) / 2**30


def estimate(plan: Plan, max_genes: int | None) -> Costs:
    design, settings = plan.design, plan.settings
    values, pairs = design.samples * design.genes, design.causes * design.genes
    cells = min(design.stored_bytes, _HELD_BYTES) + _BYTES_PER_BLOCK_VALUE * min(
        values, _BLOCK_VALUES
    )
    fitted = 8 * design.fitted_samples * design.genes if design.pooled else cells
    effects = _BYTES_PER_EFFECT * design.targets * design.genes
    controls = _CONTROL_COPIES * design.stored_bytes * design.controls / design.samples
    load = Cost(values * (_READING_SECONDS + _TESTING_SECONDS), cells + effects + controls)

    genes = min(design.genes, max(max_genes or design.genes, design.perturbed_genes))
    whole = Size(design.fitted_samples, genes, design.causes, design.targets)
    half = whole._replace(rows=whole.rows / 2) if settings.subsamples else whole
    groups = [(_together(group, half), len(plan.tasks(group))) for group in plan.groups]
    tallies = _BYTES_PER_TALLY * _TALLIES_PER_RESPONSE * genes * sum(map(len, plan.groups))
    fit = Cost(
        sum((cost.seconds + _FIT_SECONDS) * count for cost, count in groups),
        fitted + tallies + max((cost.bytes for cost, _ in groups), default=0),
    )

    dense = [variant for variant in plan.variants if variant.method.predict]
    scoring = _together(dense, whole._replace(causes=math.ceil(design.causes / settings.folds)))
    untried = whole._replace(causes=genes - design.perturbed_genes)
    predicting = _together([variant for variant in dense if variant is plan.predictor], untried)
    curves = len(plan.variants) * len(plan.truth) * len(plan.pairs)
    kept = cells + fitted * design.pooled + effects + _BYTES_PER_SCORE * pairs * len(dense)
    testing = _together([variant for variant in plan.variants if variant.method.infer], whole)
    # The rates are for two threads. Each further one holds an inner fold or a set of pairs too.
    side_by_side = max(min(settings.threads, _MOST_AT_ONCE) / 2, 1)
    conclude = Cost(
        settings.folds * scoring.seconds + predicting.seconds + testing.seconds + _REPORT_SECONDS
        + curves * pairs * _JUDGING.seconds,
        kept + tallies * _SUMMED_SHARE * (settings.folds + 2)
        + max(testing.bytes, side_by_side * max(scoring.bytes, pairs * _JUDGING.bytes)),
    )  # fmt: skip
    return Costs(*(_sum([_PROCESS, stage]) for stage in (load, fit, conclude)))


def usual_fit_seconds(plan: Plan) -> float:
    """Of all the fits of the default methods, whichever methods the run has."""
    design, settings = plan.design, plan.settings
    genes = min(design.genes, settings.max_genes or design.genes)
    half = Size(design.fitted_samples / 2, genes, design.causes, design.targets)
    usual = [Variant(m.name, m, m.options()) for m in METHODS.values() if m.select and m.default]
    return _together(usual, half).seconds * (settings.folds + 1) * max(settings.subsamples, 1)


def _together(variants: list[Variant], size: Size) -> Cost:
    parts: dict[str, Cost] = {}
    for variant in variants:
        parts |= variant.method.cost(size, variant.options)
    return _sum(list(parts.values()))


def _sum(costs: list[Cost]) -> Cost:
    return Cost(sum(cost.seconds for cost in costs), sum(cost.bytes for cost in costs))


def check_memory(plan: Plan, limit_gb: float | None) -> None:
    design, needed = plan.design, estimate(plan, plan.settings.max_genes).peak_gb
    if limit_gb is None or needed <= limit_gb:
        return
    advice, genes = "No smaller `max_genes` would be enough: raise `memory_gb`", design.genes
    while (genes := int(float(f"{genes * 0.9:.2g}")) - (genes < 100)) > design.perturbed_genes:
        if estimate(plan, genes).peak_gb <= limit_gb:
            advice = f"It would fit with `max_genes: {genes}`"
            break
    if design.replicates > 1 and not design.pooled:
        advice += "; `unit: pseudobulk` also shrinks it"
    raise InputError(
        f"a job needs about {needed:.1f} GB, and the limit is {limit_gb:.1f} GB. {advice}."
    )
