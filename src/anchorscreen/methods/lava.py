"""Lava of each gene on all others: the sparse part, once a dense part has taken up confounding."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, Tag

from anchorscreen.methods import lasso
from anchorscreen.methods.shared.cost import FLOAT32_FLOPS, Cost, Size, lasso_paths
from anchorscreen.methods.shared.record import Method
from anchorscreen.solvers.limits import HELD_ENTRIES

if TYPE_CHECKING:
    from anchorscreen.methods.shared.edges import Edges
    from anchorscreen.methods.shared.training import Training

_EIGEN_FLOPS = 12  # for each of rank² × (genes + rank), in float32's terms
_EIGENVECTOR_BYTES = 40  # five float64 copies, at their peak


class LavaOptions(lasso.LassoOptions):
    ridge: Annotated[float, Field(gt=0), Tag("")] | Literal["auto"] = "auto"
    """Penalty on the dense part. `auto` takes it from the median singular value."""


def select(training: "Training", options: LavaOptions) -> "Edges":
    from anchorscreen.solvers.corrections import deconfounded, spectral_ridge

    moments = training.moments
    # Genes have a sum of squares of 1 here, not n, so c = n·ridge becomes the ridge itself.
    ridge = spectral_ridge(moments.spectrum[0]) if options.ridge == "auto" else options.ridge
    return training.lasso(deconfounded(moments, ridge), options, ridge=ridge)


def cost(size: Size, options: LavaOptions) -> dict[str, Cost]:
    parts, rank = lasso_paths(size, options), min(size.rows, size.genes)
    seconds = _EIGEN_FLOPS * rank**2 * (size.genes + rank) / FLOAT32_FLOPS
    spectrum = Cost(seconds, _EIGENVECTOR_BYTES * rank * size.genes)
    # Its Gram takes the shared one's place, unless the spectrum itself is computed from that.
    own = parts["gram"] if size.rows * size.genes > HELD_ENTRIES else Cost(parts["gram"].seconds)
    return parts | {"lava's gram": own, "spectrum": spectrum}


METHOD = Method(
    name="lava",
    sentence="Lava (Chernozhukov et al. 2017)",
    citations=(
        "Chernozhukov, Hansen and Liao (2017). A lava attack on the recovery of sums of dense and "
        "sparse signals. Annals of Statistics 45.",
    ),
    score=lasso.METHOD.score,
    options=LavaOptions,
    select=select,
    own_gram=True,
    cost=cost,
    place=12,
    colour="#009E73",
)
