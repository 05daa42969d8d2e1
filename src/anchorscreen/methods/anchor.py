"""Anchor regression of each gene on all others."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BeforeValidator, Field, Tag, model_validator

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
CLUSTERS = "perturbation_clusters"
_GAMMAS = (1, 2, 4, 16, 64, 256, 1024)  # that `auto` tries


class AnchorOptions(lasso.LassoOptions):
    gamma: Annotated[float, Field(ge=0, le=1e6), Tag("")] | Literal["auto"] = 100.0
    """Weight of the anchors: 0 partials them out, 1 is the lasso, and more protects from shifts.
    `auto` takes the one with the smallest worst error on training perturbations left out."""
    norm: Norm = 2
    """Norm of the anchor penalty."""
    anchors: str | list[str] | None = None
    """`pooled` (controls against all perturbed samples), `perturbation` (one anchor each),
    `perturbation_clusters` (eight groups of like ones), or columns of `obs`. By default `pooled`,
    but `perturbation` for norm inf, and `perturbation_clusters` where there are no controls."""

    @model_validator(mode="after")
    def _gamma_fits_norm(self) -> Self:
        if self.norm == "inf" and self.gamma != "auto" and self.gamma < 1:
            raise ValueError(f"norm inf needs gamma of at least 1, not {self.gamma:g}.")
        return self

    def columns(self, has_controls: bool = True) -> list[str]:
        usual = "perturbation" if self.norm == "inf" else POOLED if has_controls else CLUSTERS
        anchors = self.anchors or usual
        return [anchors] if isinstance(anchors, str) else anchors


def tune(training: "Training", options: AnchorOptions) -> AnchorOptions:
    if options.gamma != "auto":
        return options
    import numpy as np

    from anchorscreen.methods.shared.anchors import worst_errors

    tried = [options.model_copy(update={"gamma": float(gamma)}) for gamma in _GAMMAS]
    errors = worst_errors(training, [partial(select, options=own) for own in tried])
    # The geometric mean weighs all responses alike. Of ties but for rounding, the smallest γ wins.
    return tried[np.argmin(np.log(errors).mean(axis=1).round(9))]


def select(training: "Training", options: AnchorOptions) -> "Edges":
    import numpy as np

    from anchorscreen.methods.shared.anchors import anchor_design
    from anchorscreen.solvers.corrections import anchored, least_squares
    from anchorscreen.solvers.moments import Moments

    screen, gamma = training.screen, float(tune(training, options).gamma)
    columns = options.columns(bool(screen.is_control.any()))
    anchors = anchor_design(training, columns, CLUSTERS)
    if options.norm == 2 or gamma == 1:
        return training.lasso(anchored(training.moments, anchors, gamma), options)

    # For norm inf the anchors are further variables of the Gram, which only constrain the fit.
    def with_anchors() -> Moments:
        return Moments(
            lambda rows: np.hstack([screen.take(rows), anchors[rows]]),
            np.arange(len(anchors)),
            len(screen.genes) + anchors.shape[1],
            training.workers,
        )

    moments = training.shared(("with anchors", *columns), with_anchors)
    return training.lasso(least_squares(moments), options, gain=gamma - 1)


def unmet_need(design: Design, halved: bool, options: AnchorOptions) -> str | None:
    names = options.columns(design.fitted_controls > 0)
    columns = [design.column(name) for name in names if name != CLUSTERS]
    if names == [POOLED] and columns[0].levels < 2:
        lacking = "perturbed samples" if design.controls else "controls"
        return f"pooled anchors need {lacking}, and there are none"
    return None


def cost(size: Size, options: AnchorOptions) -> dict[str, Cost]:
    parts = lasso_paths(size, options)
    has_own_gram = options.columns() not in ([POOLED], [CLUSTERS]) or options.norm == "inf"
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
    special_case=(lasso.METHOD.name, {"gamma": 1.0}),
    select=select,
    tune=tune,
    unmet_need=unmet_need,
    cost=cost,
    place=10,
    colour="#0072B2",
)
