"""Cells or pseudobulk, and batch as anchor or covariate: held-out average precision by choice.

One fit a fold, averaged over several seeds of the folds. Every choice is judged on the same truth.
"""

import numpy as np

from anchorscreen import read, simulate, validate
from benchmarks.measure import PUBLIC, header, row

BATCHES = {"renge_hipsc": "day", "tapseq_k562": "batch", "dixit_bmdc": None}
METHODS, SEEDS = ["anchor", "correlation"], 5


def precisions(adata, batch, choice):
    """The share of the pairs that are true, and each method's average precision."""
    fixed = {"methods": METHODS, "subsamples": 0, "pairs": "all", "batch": batch or "none"}
    summaries = [
        validate(adata, seed=seed, progress=False, **fixed, **choice).summary
        for seed in range(SEEDS)
    ]
    share = summaries[0]["n_true"][0] / summaries[0]["n_pairs"][0]
    return share, np.mean([summary["average_precision"] for summary in summaries], axis=0)


def main(_, seed):
    screens = {name: read(PUBLIC / f"screens/{name}.h5ad") for name in BATCHES}
    screens["simulated, 150 targets"] = simulate(
        "cells", genes=400, controls=2000, targets=150, replicates=150, seed=seed
    )
    header("screen", "true share", "choice", *METHODS)
    for name, adata in screens.items():
        choices = {"cells": {"unit": "cells"}, "pseudobulk": {"unit": "pseudobulk"}}
        if batch := BATCHES.get(name):
            adata.obs[batch] = adata.obs[batch].astype("category")
            choices["batch as covariate"] = {"covariates": batch}
            choices["batch as anchor"] = {"anchor": {"anchors": [["pooled", batch]]}}
        for title, choice in choices.items():
            share, found = precisions(adata, batch, choice)
            row(name, share, title, *found)
