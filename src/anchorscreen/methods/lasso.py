"""The lasso of each gene on all others."""

from typing import TYPE_CHECKING

from pydantic import Field

from anchorscreen.methods.shared.cost import lasso_paths
from anchorscreen.methods.shared.record import Method
from anchorscreen.settings.strict import Strict

if TYPE_CHECKING:
    from anchorscreen.methods.shared.edges import Edges
    from anchorscreen.methods.shared.training import Training


class LassoOptions(Strict):
    max_predictors: int = Field(default=8, ge=1)
    """Follow the path to the last point before more predictors than this are active."""
    alpha: float | None = Field(default=None, gt=0)
    """A fixed ℓ1 penalty, on scikit-learn's scale, in place of `max_predictors`."""


def select(training: "Training", options: LassoOptions) -> "Edges":
    from anchorscreen.solvers.corrections import least_squares

    return training.lasso(least_squares(training.moments), options)


METHOD = Method(
    name="lasso",
    sentence="the lasso (Tibshirani 1996)",
    citations=("Tibshirani (1996). Regression shrinkage and selection via the lasso. JRSS B 58.",),
    score="absolute standardised coefficient",
    options=LassoOptions,
    select=select,
    cost=lasso_paths,
    place=11,
    colour="#56B4E9",
)
