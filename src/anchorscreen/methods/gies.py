"""GIES: a graph from a greedy search that knows each sample's targets, and its total effects."""

from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from pydantic import Field

from anchorscreen.data.design import Design
from anchorscreen.methods import ida
from anchorscreen.methods.shared.cost import Cost, Size, samples

if TYPE_CHECKING:
    from anchorscreen.methods.shared.edges import Edges
    from anchorscreen.methods.shared.training import Training

# The package lists every path between two genes. A fit of 20 real genes takes it some seconds,
# and that grows as about the fifth power of their number.
_MOST_GENES, _SECONDS_AT_20 = 25, 6


class GiesOptions(ida.GraphOptions):
    max_parents: int = Field(default=3, ge=1, le=5)
    """Most direct causes of a gene. More are much slower."""


def select(training: "Training", options: GiesOptions) -> "Edges":
    from anchorscreen.solvers.gram import Gram
    from anchorscreen.solvers.graphs.gies import search

    moments, intervened = training.moments, training.screen.hits.toarray() != 0
    values = moments.standardised(moments.rows) * len(moments.rows) ** 0.5
    graph, covariance = search(values, intervened, options.max_parents)
    return training.total_effects(graph, Gram.of_matrix(covariance), options.max_predictors)


def unmet_need(design: Design, halved: bool, options: GiesOptions) -> str | None:
    if design.genes > _MOST_GENES:
        advice = f"Set `max_genes: {_MOST_GENES}`"
        if design.perturbed_genes > _MOST_GENES:
            advice = (
                f"No `max_genes` would do, as it keeps all {design.perturbed_genes:,} measured "
                "targets. Give it a table of fewer genes, or use `ida`"
            )
        return f"it takes at most {_MOST_GENES} genes, not {design.genes:,}. {advice}"
    return None if find_spec("gies") else "it needs `pip install gies`"


def cost(size: Size, options: GiesOptions) -> dict[str, Cost]:
    return samples(size) | {repr(options): Cost(_SECONDS_AT_20 * (size.genes / 20) ** 5)}


METHOD = replace(
    ida.METHOD,
    name="gies",
    sentence="GIES (Hauser and Bühlmann 2012)",
    citations=(
        "Hauser and Bühlmann (2012). Characterization and greedy learning of interventional Markov "
        "equivalence classes of directed acyclic graphs. JMLR 13.",
    ),
    options=GiesOptions,
    select=select,
    unmet_need=unmet_need,
    cost=cost,
    place=31,
    colour="#999933",
)
