"""IDA: a graph by the PC algorithm, and from it a lower bound on each gene's total effects."""

from typing import TYPE_CHECKING

from pydantic import Field

from anchorscreen.methods.shared.cost import Cost, Size, gram
from anchorscreen.methods.shared.record import Method
from anchorscreen.settings.strict import Strict

if TYPE_CHECKING:
    from anchorscreen.methods.shared.edges import Edges
    from anchorscreen.methods.shared.training import Training

# For each pair of genes: seconds at 1000 samples, and bytes for its test's order and two copies.
_SECONDS_PER_PAIR, _BYTES_PER_PAIR = 1.4e-7, 3


class GraphOptions(Strict):
    max_predictors: int = Field(default=8, ge=1)
    """Keep this many causes for each response: those with the largest bounds on their effects."""
    most_subsamples: int = Field(default=20, ge=1)
    """Use only this many of the run's subsamples, since a fit is slow."""


class IdaOptions(GraphOptions):
    alpha: float = Field(default=0.0001, gt=0, lt=1)
    """Level of the tests of conditional independence. A larger one is slower."""
    max_conditions: int = Field(default=3, ge=0, le=20)
    """Most genes that a test conditions on."""


def select(training: "Training", options: IdaOptions) -> "Edges":
    from anchorscreen.solvers.graphs.pc import pc

    moments = training.moments
    graph = pc(
        moments.gram.rounded, len(moments.rows), options.alpha, options.max_conditions,
        training.workers,
    )  # fmt: skip
    return training.total_effects(graph, moments.gram, options.max_predictors)


def cost(size: Size, options: IdaOptions) -> dict[str, Cost]:
    pairs = size.genes**2
    seconds = pairs * _SECONDS_PER_PAIR * max(size.rows / 1000, 0.5) * max(size.genes / 6000, 1)
    return gram(size) | {repr(options): Cost(seconds, pairs * _BYTES_PER_PAIR)}


METHOD = Method(
    name="ida",
    sentence="IDA (Maathuis et al. 2009) on the order-independent PC algorithm at α = {alpha}",
    citations=(
        "Maathuis, Kalisch and Bühlmann (2009). Estimating high-dimensional intervention effects "
        "from observational data. Annals of Statistics 37.",
        "Colombo and Maathuis (2014). Order-independent constraint-based causal structure "
        "learning. JMLR 15.",
    ),
    score="the smallest absolute standardised total effect that the graph allows",
    coefficient="that effect, in the data's units",
    options=IdaOptions,
    select=select,
    most_subsamples=lambda options: options.most_subsamples,
    cost=cost,
    default=False,
    place=30,
    colour="#882255",
)
