"""Truth rules and curves, in CPU seconds. The rank test's peer is illico, if that is installed."""

from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import scipy.stats
from sklearn.metrics import average_precision_score, roc_auc_score

from anchorscreen import simulate
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.validation.curves import Curve
from anchorscreen.validation.scoring import Judge, score_methods
from anchorscreen.validation.truth import find_truth
from benchmarks.measure import header, peak_gb, row, seconds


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

        row(f"all of the scoring, {size} size", *scoring(adata, scores), "", "", "")

    cells = simulate("cells", genes=2000, controls=3000, targets=100, replicates=200, seed=seed)
    call, peer = partial(truth, cells, "differential"), "illico"
    if find_spec(peer):
        test = partial(
            import_module(peer).asymptotic_wilcoxon, cells, True, "perturbation", "control"
        )
        theirs = seconds(test, budget=10)
    else:
        labels = cells.obs["perturbation"]
        sides = [cells[labels == name].X.toarray() for name in ("control", labels.iloc[-1])]
        peer, theirs = "scipy", 100 * seconds(partial(scipy.stats.mannwhitneyu, *sides))
    own = seconds(call, budget=10)
    row("differential, 23,000 cells, 200,000 pairs", own, peak_gb(call), peer, theirs, theirs / own)
