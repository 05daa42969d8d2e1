"""Truth rules and curves, in CPU seconds. The rank test's peers are illico and pdex."""

import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from anchorscreen import read, simulate
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.validation.curves import Curve
from anchorscreen.validation.scoring import Judge, score_methods
from anchorscreen.validation.truth import find_truth
from benchmarks.measure import header, peak_gb, peer_python, row, seconds


def truth(adata, rule):
    return find_truth(Effects(Screen(adata.X, adata.obs, adata.var)), rule)


def curve(scores, is_true):
    found = Curve.of(scores, is_true, len(scores), is_true.sum())
    return found.average_precision, found.auroc, found.points()


def scoring(adata, scores):
    """One method's curve, intervals and shuffles."""
    causes, states = Screen(None, adata.obs, adata.var).causes, truth(adata, "sie").states
    rows, responses = np.nonzero(states >= 0)
    scored = scores.reshape(states.shape)[rows, responses]
    edges, judges = (
        Edges(causes[rows], responses, scored, scored),
        {("sie", "all"): Judge(causes, states)},
    )
    call = partial(score_methods, [("random", edges)], judges, causes % 3, 0)
    return seconds(call, budget=1), peak_gb(call)


def main(folder, seed):
    header("step", "seconds", "GB", "peer", "peer's seconds", "ratio")
    for size in ("demo", "yeast"):
        adata = simulate(size, seed=seed)
        for rule in ("sie", "outside_controls", "zscore"):
            call = partial(truth, adata, rule)
            row(f"{rule}, {size} size", seconds(call, budget=1), peak_gb(call), "", "", "")
        is_true = (truth(adata, "sie").states == 1).ravel()
        scores = np.random.default_rng(seed).random(len(is_true)) + is_true / 4
        call = partial(curve, scores, is_true)
        own = seconds(call, budget=1)
        theirs = sum(
            seconds(partial(f, is_true, scores), budget=1)
            for f in (average_precision_score, roc_auc_score)
        )
        row(
            f"curve of {len(scores):,} pairs",
            own,
            peak_gb(call),
            "scikit-learn",
            theirs,
            theirs / own,
        )

        row(f"all of the scoring, {size} size", *scoring(adata, scores), "", "", "")

    python = peer_python(folder, "ranks", "illico==0.6.0", "pdex==0.3.0", "statsmodels")
    for genes, targets, replicates in ((2000, 100, 200), (8000, 100, 70)):
        shape = {"genes": genes, "controls": 3000, "targets": targets, "replicates": replicates}
        cells = read(simulate("cells", **shape, seed=seed))
        cells.write_h5ad(folder / "cells.h5ad")
        script = Path(__file__).with_name("rank_peers.py")
        printed = subprocess.run(
            [python, script, folder / "cells.h5ad"], capture_output=True, check=True
        )
        call = partial(truth, cells, "differential")
        own, title = seconds(call, budget=10), f"differential, {cells.n_obs:,} × {genes:,}"
        for peer, theirs in zip(("illico", "pdex"), printed.stdout.split()[-2:], strict=True):
            row(title, own, peak_gb(call), peer, float(theirs), float(theirs) / own)
