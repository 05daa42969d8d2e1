"""IDA, GIES and sequential ICP, in CPU seconds on one thread."""

from functools import partial

import numpy as np
from causallearn.search.ConstraintBased.PC import pc

from anchorscreen import SequentialICP, fit, read, simulate
from benchmarks.measure import PUBLIC, header, peak_gb, row, seconds


def main(_, seed):
    header("fit", "seconds", "GB", "peer", "peer's seconds", "ratio")
    small = simulate(genes=200, controls=60, targets=120, seed=seed)
    own = seconds(partial(fit, small, "ida"), budget=20, most=20)
    theirs = seconds(partial(pc, small.X.astype(float), 0.0001, max_k=3, show_progress=False))
    row("ida, 200 genes", own, "", "causal-learn's PC alone", theirs, round(theirs / own))
    adata = simulate("yeast", seed=seed)
    for alpha in 0.0001, 0.01:
        call = partial(fit, adata, "ida", alpha=alpha)
        title = f"ida, 6170 genes, {adata.n_obs} samples, α = {alpha}"
        row(title, seconds(call), peak_gb(call), "", "", "")

    block = read(PUBLIC / "yeast/blocks/block_01.tsv")
    for genes in 10, 20, 25:
        call = partial(fit, block[:, :genes].copy(), "gies")
        row(f"gies, {genes} genes of block_01", seconds(call), "", "", "", "")
    for n in 200, 10_000:
        X = np.random.default_rng(seed).normal(size=(n, 8))
        call = partial(SequentialICP().fit, X, X[:, 0] + np.random.default_rng(0).normal(size=n))
        row(f"SequentialICP, {n} × 8", seconds(call), peak_gb(call), "", "", "")
