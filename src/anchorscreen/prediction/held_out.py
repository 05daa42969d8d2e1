"""What the held-out pairs say of the method that makes the predictions."""

from typing import NamedTuple

import numpy as np

from anchorscreen.effects.measured import Effects
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.methods.shared.expectation import trusted_weights
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.prediction.forecast import along_slopes
from anchorscreen.prediction.precision import HeldOut, TrackRecord
from anchorscreen.validation.scoring import Judge
from anchorscreen.validation.truth import TRUE, UNDEFINED

_SLOPE_PAIRS = 2_000_000  # are plenty for one coefficient


class Baselines(NamedTuple):
    """What each fold's training perturbations did."""

    folds: np.ndarray  # each cause's row of the other two
    mean_changes: np.ndarray  # folds by genes; NaN for a gene that was not fitted
    own_changes: np.ndarray  # of a typical target


def held_out_record(
    variant: Variant, scored: Edges, baselines: Baselines, effects: Effects, judge: Judge, seed: int
) -> tuple[TrackRecord, float]:
    """Also the share of the change along its slopes that came true, if the method gives slopes."""
    scored = scored.where(judge.state_of(scored) != UNDEFINED)
    rows, scores, is_true = judge.judged(scored)
    folds, observed = (
        baselines.folds[rows],
        effects.change[effects.of_causes[rows], scored.response],
    )
    change, share = scored.coefficient, 0.0
    if variant.method.gives_slopes:
        mean = np.nan_to_num(baselines.mean_changes)[folds, scored.response]
        shifts = along_slopes(variant, scores, change, baselines.own_changes[folds])
        some = slice(None, None, len(rows) // _SLOPE_PAIRS + 1)
        beyond = (observed - mean)[some]
        share = trusted_weights(shifts[some, None], beyond, rows[some], np.ones(len(beyond)))[0]
        change = mean + share * shifts
    members = (baselines.folds == np.arange(len(baselines.own_changes))[:, None]).astype(np.float32)
    blind = members @ (judge.states == TRUE) / np.maximum(members @ (judge.states != UNDEFINED), 1)
    held_out = HeldOut(
        rows,
        scores,
        is_true,
        blind[folds, scored.response],
        observed > 0,
        np.sign(change) * observed > 0,
    )
    unscored = (judge.n_true - is_true.sum()) / max(judge.n_pairs - len(rows), 1)
    return TrackRecord(held_out, seed, unscored), share
