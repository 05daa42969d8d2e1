"""Truth rules and curves, in CPU seconds."""

from functools import partial

import numpy as np
import scipy.stats
from sklearn.metrics import average_precision_score, roc_auc_score

from anchorscreen import simulate
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.validation.curves import Curve
from anchorscreen.validation.truth import find_truth
from benchmarks.measure import header, peak_gb, row, seconds


def truth(adata, rule):
    return find_truth(Effects(Screen(adata.X, adata.obs, adata.var)), rule)


def curve(scores, is_true):
    found = Curve.of(scores, is_true, len(scores), is_true.sum())
    return found.average_precision, found.auroc, found.points()


def main(_, seed):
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

    cells = simulate("cells", genes=2000, controls=3000, targets=100, replicates=200, seed=seed)
    groups = [
        cells[cells.obs["perturbation"] == name].X.toarray()
        for name in cells.obs["perturbation"].cat.categories[[0, -1]]
    ]
    call = partial(truth, cells, "differential")
    own, theirs = seconds(call), 100 * seconds(partial(scipy.stats.mannwhitneyu, *groups))
    row(
        "differential, 23,000 cells, 200,000 pairs",
        own,
        peak_gb(call),
        "scipy",
        theirs,
        theirs / own,
    )
