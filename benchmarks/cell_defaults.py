"""Cells or pseudobulk, and batch as anchor or covariate: held-out average precision by choice.

One fit a fold, averaged over several seeds of the folds.
"""

import numpy as np

from anchorscreen import fit, read, simulate
from anchorscreen.data.folds import assign_folds
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.validation.curves import Curve
from anchorscreen.validation.scoring import Judge
from anchorscreen.validation.truth import find_truth
from benchmarks.measure import PUBLIC, header, row

BATCHES = {"renge_hipsc": "day", "tapseq_k562": "batch", "dixit_bmdc": None}
SEEDS = 5


def precision(adata, judge, method, options):
    screen, results = Screen(adata.X, adata.obs, adata.var), []
    for seed in range(SEEDS):
        folds, parts = assign_folds(screen.targets, 3, seed), []
        for number in (1, 2, 3):
            held_out = {name for name in folds if folds[name] == number}
            training = adata[screen.rows_without(held_out)].copy()
            table = fit(training, method, causes=held_out & set(screen.genes), **options)
            genes = (screen.genes.get_indexer(table[key]) for key in ("cause", "response"))
            parts.append(Edges(*genes, table["score"].to_numpy(), table["coefficient"].to_numpy()))
        curve = Curve.of(*judge.judged(Edges.joined(parts))[1:], judge.n_pairs, judge.n_true)
        results.append(curve.average_precision)
    return float(np.mean(results))


def main(_, seed):
    screens = {name: read(PUBLIC / f"screens/{name}.h5ad") for name in BATCHES}
    screens["simulated, 150 targets"] = simulate(
        "cells", genes=400, controls=2000, targets=150, replicates=150, seed=seed
    )
    header(
        "screen",
        "method",
        "true share",
        "cells",
        "pseudobulk",
        "batch as covariate",
        "batch as anchor",
    )
    for name, adata in screens.items():
        screen, batch = Screen(adata.X, adata.obs, adata.var), BATCHES.get(name)
        judge = Judge(screen.causes, find_truth(Effects(screen), "differential").states)
        if batch:
            adata.obs[batch] = adata.obs[batch].astype("category")
        for method in ("anchor", "correlation"):
            choices = [{"unit": "cells"}, {"unit": "pseudobulk"}, batch and {"covariates": batch}]
            choices.append(batch and method == "anchor" and {"anchors": ["pooled", batch]})
            results = [precision(adata, judge, method, c) if c else "" for c in choices]
            row(name, method, judge.n_true / judge.n_pairs, *results)
