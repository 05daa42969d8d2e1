"""Hidden ICP for each gene, on the candidates of ICP."""

from dataclasses import replace
from typing import TYPE_CHECKING

from anchorscreen.methods import icp

if TYPE_CHECKING:
    from anchorscreen.methods.shared.edges import Edges
    from anchorscreen.methods.shared.training import Training


def select(training: "Training", options: icp.InvarianceOptions) -> "Edges":
    from anchorscreen.methods.shared.preselection import preselect, tested_edges
    from anchorscreen.solvers.dantzig import causal_dantzig

    regressions, products = preselect(training, options)
    found = causal_dantzig(regressions, products, options.alpha)
    return tested_edges(training, options, found.coefficients, found.pvalues)


METHOD = replace(
    icp.METHOD,
    name="hidden_icp",
    sentence="hidden ICP (Meinshausen et al. 2016) at α = {alpha}",
    citations=(),
    coefficient="the causal Dantzig's slope",
    select=select,
    place=21,
    colour="#E69F00",
)
