"""Absolute correlation, without the response's own knockouts. The coefficient is the slope."""

from __future__ import annotations

from typing import TYPE_CHECKING

from anchorscreen.methods.shared.record import Method, NoOptions

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from anchorscreen.methods.shared.fold import Profiles, TrainingFold
    from anchorscreen.methods.shared.training import Training


def predict(fold: TrainingFold, causes: pd.Index, options: NoOptions) -> Profiles:
    from anchorscreen.methods.shared.fold import Profiles
    from anchorscreen.methods.shared.training import Training

    training = fold.shared("training", lambda: Training(fold.screen, fold.workers))
    correlations, slopes = correlate(training, fold.screen.genes.get_indexer(causes))
    # A pair and its reverse often tie exactly, and rounding error must not order them.
    return Profiles(abs(correlations).round(12, out=correlations), slopes)


def correlate(training: Training, causes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Signed correlations and slopes, causes by genes. Both are 0 where a gene is constant."""
    import numpy as np

    from anchorscreen.solvers.corrections import least_squares
    from anchorscreen.solvers.gram import VANISHED, Batch

    moments = training.moments
    correlations = moments.gram_rows(causes)
    slopes = correlations.copy()

    def leave_out(batch: Batch) -> None:
        sizes = np.diff(batch.starts)
        if not sizes.any():
            return
        responses, firsts = batch.responses[sizes > 0], batch.starts[:-1][sizes > 0]
        own = batch.rows[np.arange(len(batch.rows)), np.repeat(batch.responses, sizes)][:, None]
        rows = batch.rows[:, causes]
        cross = correlations[:, responses].T - np.add.reduceat(rows * own, firsts)
        of_cause, of_response = (1 - np.add.reduceat(v * v, firsts) for v in (rows, own))
        of_cause[of_cause <= VANISHED] = of_response[of_response <= VANISHED] = np.inf
        correlations[:, responses] = (cross / np.sqrt(of_cause * of_response)).T
        slopes[:, responses] = (cross / of_cause * np.isfinite(of_response)).T

    training.sweep(least_squares(moments), leave_out)
    return correlations, moments.unscaled(slopes, causes[:, None], slice(None))


METHOD = Method(
    name="correlation",
    sentence="absolute correlation",
    score="absolute correlation",
    predict=predict,
    place=60,
    colour="#CC79A7",
    baseline=True,
)
