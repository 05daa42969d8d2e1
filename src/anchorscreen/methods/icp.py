"""Invariant causal prediction for each gene. Coefficients are those of its most invariant set."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from anchorscreen.data.design import POOLED, Design
from anchorscreen.methods.shared.cost import Cost, Size, gram
from anchorscreen.methods.shared.record import Method
from anchorscreen.settings.strict import Strict
from anchorscreen.solvers.limits import MIN_SAMPLES, ORDERED_BLOCKS, check_candidate_count

if TYPE_CHECKING:
    from anchorscreen.methods.shared.edges import Edges, Tests
    from anchorscreen.methods.shared.training import Training

# Seconds for one response: a fixed part, and one for each gene boosted over or each row summed.
_BOOSTING, _BOOSTING_PER_GENE = 1.2e-5, 2.3e-8
_TESTS, _TESTS_PER_ROW = 4e-5, 3e-8
_RESPONSES = 512  # tested at a time


class InvarianceOptions(Strict):
    alpha: float = Field(default=0.01, gt=0, lt=1)
    """Level of the test. A pair counts as selected where its p-value is at most this."""
    selection: Literal["boosting", "lasso", "all"] = "boosting"
    """How each response's candidates are chosen."""
    max_predictors: int = Field(default=8, ge=1, le=12)
    """Most candidates for a response."""
    environments: str = POOLED
    """`pooled` (controls against all perturbed samples), or a column of `obs`. Numbers with over
    20 values, such as time or pseudotime, are an ordering, which is cut into four blocks."""


def select(training: "Training", options: InvarianceOptions) -> "Edges":
    import numpy as np

    from anchorscreen.methods.shared.preselection import preselect, tested_edges, wanted_candidates
    from anchorscreen.parallel import thread_map
    from anchorscreen.solvers.intervals import pooled_fits
    from anchorscreen.solvers.invariance import find_invariant_sets
    from anchorscreen.spans import spans

    regressions, products = preselect(training, options)
    sizes = (regressions.variables[:, :-1] >= 0).sum(axis=1)
    slopes, pvalues = np.zeros((2, len(products), products.shape[-1] - 2))
    wanted = wanted_candidates(training, regressions.variables)

    def test(part: slice) -> None:
        selectable = wanted[part] if training.selected_only else None
        found = find_invariant_sets(products[part], sizes[part], options.alpha, wanted=selectable)
        pvalues[part] = found.pvalues
        informative = np.flatnonzero((found.pvalues < 1).any(axis=1))
        slopes[part][informative] = pooled_fits(
            products[part], informative, found.best_set[informative]
        )[0]

    thread_map(test, spans(len(products), _RESPONSES), training.workers)
    return tested_edges(training, options, slopes, pvalues)


def infer(training: "Training", options: InvarianceOptions) -> "Tests":
    import numpy as np

    from anchorscreen.methods.shared.preselection import as_tests, preselect
    from anchorscreen.parallel import thread_map
    from anchorscreen.solvers.intervals import Estimates, pooled_fits, union_of_intervals
    from anchorscreen.solvers.invariance import find_invariant_sets
    from anchorscreen.spans import spans

    regressions, products = preselect(training, options)
    sizes = (regressions.variables[:, :-1] >= 0).sum(axis=1)

    def test(part: slice) -> tuple[np.ndarray, ...]:
        own = products[part]
        found = find_invariant_sets(own, sizes[part], options.alpha, every_set=True)
        slopes = pooled_fits(own, np.arange(len(own)), found.best_set)[0]
        slopes[found.rejected] = np.nan
        accepted = (found.set_pvalues > options.alpha) & ~found.rejected[:, None]
        ends = union_of_intervals(own, accepted, options.alpha)
        return slopes, found.pvalues, *ends, found.rejected

    parts = thread_map(test, spans(len(products), _RESPONSES), training.workers)
    *estimates, rejected = map(np.concatenate, zip(*parts, strict=True))
    return as_tests(training, options, Estimates(*estimates), rejected)


def unmet_need(design: Design, halved: bool, options: InvarianceOptions) -> str | None:
    if options.selection == "all":
        check_candidate_count(design.genes - 1)
    least, controls = 2 * MIN_SAMPLES - 1 if halved else MIN_SAMPLES, design.fitted_controls
    column = design.column(options.environments)
    ordered = column.numeric and column.levels >= ORDERED_BLOCKS * least
    if ordered or sum(size >= least for size in column.largest_levels) >= 2:
        return None
    if options.environments == POOLED and controls < least:
        found = {0: "are none", 1: "is only one"}.get(controls, f"are only {controls}")
        return f"it needs at least {least} controls, and there {found}"
    return f"it needs two environments of at least {least} samples"


def cost(size: Size, options: InvarianceOptions) -> dict[str, Cost]:
    return gram(size) | {
        "candidates": Cost(size.genes * (_BOOSTING + size.genes * _BOOSTING_PER_GENE)),
        "invariance tests": Cost(size.genes * (_TESTS + size.rows * _TESTS_PER_ROW)),
    }


METHOD = Method(
    name="icp",
    sentence="invariant causal prediction (Peters et al. 2016) at α = {alpha}",
    citations=(
        "Peters, Bühlmann and Meinshausen (2016). Causal inference by using invariant prediction. "
        "JRSS B 78.",
    ),
    score="−log₁₀ p, for candidates with p < 1",
    coefficient="the slope in the set with the largest p-value",
    options=InvarianceOptions,
    select=select,
    infer=infer,
    counts_as_selected=lambda edges, options: edges.pvalue <= options.alpha,
    unmet_need=unmet_need,
    cost=cost,
    place=20,
    colour="#D55E00",
)
