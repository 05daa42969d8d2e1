"""Hidden ICP for each gene, on the candidates of ICP."""

from dataclasses import replace
from typing import TYPE_CHECKING

from anchorscreen.methods import icp

if TYPE_CHECKING:
    from anchorscreen.methods.shared.edges import Edges, Tests
    from anchorscreen.methods.shared.training import Training


def select(training: "Training", options: icp.InvarianceOptions) -> "Edges":
    from anchorscreen.methods.shared.preselection import preselect, tested_edges
    from anchorscreen.solvers.dantzig import causal_dantzig

    regressions, products = preselect(training, options)
    found = causal_dantzig(regressions, products, options.alpha)
    return tested_edges(training, options, found.coefficients, found.pvalues)


def infer(training: "Training", options: icp.InvarianceOptions) -> "Tests":
    import numpy as np

    from anchorscreen.methods.shared.preselection import as_tests, preselect
    from anchorscreen.solvers.dantzig import causal_dantzig

    found = causal_dantzig(*preselect(training, options), options.alpha)
    # The environments disagree about an effect if their intervals for it do not meet.
    rejected = (np.isnan(found.lower) & ~np.isnan(found.coefficients)).any(axis=1)
    return as_tests(training, options, found, rejected)


METHOD = replace(
    icp.METHOD,
    name="hidden_icp",
    sentence="hidden ICP (Meinshausen et al. 2016) at α = {alpha}",
    citations=(),
    coefficient="the causal Dantzig's slope",
    select=select,
    infer=infer,
    place=21,
    colour="#E69F00",
)
