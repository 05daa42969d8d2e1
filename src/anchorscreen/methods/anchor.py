"""Anchor regression of each gene on all others."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from anchorscreen.data.design import POOLED, Design
from anchorscreen.methods import lasso
from anchorscreen.methods.shared.cost import Cost, Size, lasso_paths
from anchorscreen.methods.shared.record import Method

if TYPE_CHECKING:
    from anchorscreen.methods.shared.edges import Edges
    from anchorscreen.methods.shared.training import Training

Norm = Annotated[
    Literal[2, "inf"],
    BeforeValidator(lambda value: {float("inf"): "inf", "2": 2}.get(value, value)),
]


class AnchorOptions(lasso.LassoOptions):
    gamma: float = Field(default=2.0, ge=0, le=1e6)
    """Weight of the anchors: 0 partials them out, 1 is the lasso, and more protects from shifts."""
    norm: Norm = 2
    """Norm of the anchor penalty."""
    anchors: str | list[str] | None = None
    """`pooled` (controls against all perturbed samples), `perturbation` (one anchor each), or
    columns of `obs`. By default `pooled` for norm 2 and `perturbation` for norm inf."""

    @model_validator(mode="after")
    def _gamma_fits_norm(self) -> Self:
        if self.norm == "inf" and self.gamma < 1:
            raise ValueError(f"norm inf needs gamma of at least 1, not {self.gamma:g}.")
        return self

    @property
    def columns(self) -> list[str]:
        anchors = self.anchors or (POOLED if self.norm == 2 else "perturbation")
        return [anchors] if isinstance(anchors, str) else anchors


def select(training: "Training", options: AnchorOptions) -> "Edges":
    import numpy as np

    from anchorscreen.data.screen import design_matrix
    from anchorscreen.solvers.corrections import anchored, least_squares
    from anchorscreen.solvers.moments import Moments

    screen = training.screen
    anchors = design_matrix([screen.column(name) for name in options.columns])
    if options.norm == 2 or options.gamma == 1:
        return training.lasso(anchored(training.moments, anchors, options.gamma), options)

    # For norm inf the anchors are further variables of the Gram, which only constrain the fit.
    def with_anchors() -> Moments:
        return Moments(
            lambda rows: np.hstack([screen.take(rows), anchors[rows]]),
            np.arange(len(anchors)),
            len(screen.genes) + anchors.shape[1],
            training.workers,
        )

    moments = training.shared(("with anchors", *options.columns), with_anchors)
    return training.lasso(least_squares(moments), options, gain=options.gamma - 1)


def unmet_need(design: Design, halved: bool, options: AnchorOptions) -> str | None:
    columns = [design.column(name) for name in options.columns]
    if options.columns == [POOLED] and columns[0].levels < 2:
        lacking = "perturbed samples" if design.controls else "controls"
        return f"pooled anchors need {lacking}, and there are none"
    return None


def cost(size: Size, options: AnchorOptions) -> dict[str, Cost]:
    parts = lasso_paths(size, options)
    has_own_gram = options.columns != [POOLED] or options.norm == "inf"
    return parts | {"second gram": parts["gram"]} if has_own_gram else parts


METHOD = Method(
    name="anchor",
    sentence="anchor regression (Rothenhäusler et al. 2021) at γ = {gamma}",
    citations=(
        "Rothenhäusler, Meinshausen, Bühlmann and Peters (2021). Anchor regression: heterogeneous "
        "data meet causality. JRSS B 83.",
    ),
    score=lasso.METHOD.score,
    options=AnchorOptions,
    select=select,
    unmet_need=unmet_need,
    cost=cost,
    place=10,
    colour="#0072B2",
)
