"""Each response's candidates and their moments by environment, which both ICPs start from."""

import numpy as np

from anchorscreen.methods.icp import InvarianceOptions
from anchorscreen.methods.shared.edges import Edges, Tests
from anchorscreen.methods.shared.training import Training
from anchorscreen.solvers.candidates import select_candidates
from anchorscreen.solvers.corrections import least_squares
from anchorscreen.solvers.environments import Regressions
from anchorscreen.solvers.intervals import Estimates


def preselect(training: Training, options: InvarianceOptions) -> tuple[Regressions, np.ndarray]:
    """The regressions that may hold a wanted pair, centred at the controls' mean, and their
    products."""
    training, bounds = training.by_environment(options.environments)

    def compute() -> tuple[Regressions, np.ndarray]:
        moments, controls = training.moments, training.screen.is_control
        gram = moments.gram
        candidates = training.sweep(
            least_squares(moments),
            lambda batch: select_candidates(
                gram, batch, moments.squares, options.selection, options.max_predictors
            ),
        )
        variables = np.column_stack([np.vstack(candidates), training.responses])
        if not training.is_wanted.all():
            variables = variables[wanted_candidates(training, variables).any(axis=1)]
        origin = moments.times(controls[:, None] / max(controls.sum(), 1))[0]
        regressions = Regressions(
            moments.blocks, bounds, variables, *training.knockouts(variables[:, -1]), origin,
            training.workers,
        )  # fmt: skip
        return regressions, regressions.products()

    return training.shared(
        (options.environments, options.selection, options.max_predictors), compute
    )


def wanted_candidates(training: Training, variables: np.ndarray) -> np.ndarray:
    return training.is_wanted[variables[:, :-1]] & (variables[:, :-1] >= 0)


def as_tests(
    training: Training, options: InvarianceOptions, found: Estimates, rejected: np.ndarray
) -> Tests:
    """Every candidate of every response."""
    variables = preselect(training, options)[0].variables
    tested = np.nonzero(variables[:, :-1] >= 0)
    cause, response = variables[tested], variables[tested[0], -1]
    slope, low, high = (
        training.moments.unscaled(values[tested], cause, response)
        for values in (found.coefficients, found.lower, found.upper)
    )
    return Tests(cause, response, slope, found.pvalues[tested], low, high, variables[rejected, -1])


def tested_edges(
    training: Training, options: InvarianceOptions, slopes: np.ndarray, pvalues: np.ndarray
) -> Edges:
    """The candidates with p < 1, scored by −log₁₀ p."""
    regressions, products = preselect(training, options)
    row, slot = np.nonzero((pvalues < 1) & (regressions.variables[:, :-1] >= 0))
    cause, response = regressions.variables[row, slot], regressions.variables[row, -1]
    pooled = products.sum(axis=1)
    squares = pooled.diagonal(axis1=1, axis2=2) - pooled[:, -1] ** 2 / np.maximum(
        pooled[:, -1, -1:], 1
    )
    slope, pvalue = slopes[row, slot], pvalues[row, slot]
    return Edges(
        cause,
        response,
        -np.log10(np.maximum(pvalue, 1e-300)),
        training.moments.unscaled(slope, cause, response),
        slope * np.sqrt(squares[row, slot] / squares[row, -2]),
        pvalue,
    )
