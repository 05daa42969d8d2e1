"""How near a method's whole profiles come to the held-out ones."""

from typing import NamedTuple

import numpy as np

_ROUNDING = 1e-5  # in units of the observed changes' root mean square


class ProfileMeasures(NamedTuple):
    r2_over_mean: float = np.nan
    centred_correlation: float = np.nan
    discrimination: float = np.nan


def profile_measures(
    predicted: np.ndarray, observed: np.ndarray, mean: np.ndarray, folds: np.ndarray
) -> ProfileMeasures:
    """All three are causes by genes, and `mean` is that of each cause's training perturbations.

    NaN in `observed` or `mean` leaves a pair out, and NaN in `predicted` stands for the mean.
    """
    known = ~np.isnan(observed - mean)
    if not (rows := known.any(axis=1)).any():
        return ProfileMeasures()
    known, folds = known[rows], folds[rows]
    actual, guess = (np.nan_to_num(values[rows] - mean[rows]) for values in (observed, predicted))
    if (unit := np.sqrt(np.square(actual).sum() / known.sum())) == 0:
        return ProfileMeasures()
    actual, guess = actual / unit, np.where(np.abs(guess) > _ROUNDING * unit, guess / unit, 0)
    inside = guess * known
    lengths = np.linalg.norm(actual, axis=1) * np.linalg.norm(inside, axis=1)
    cosines = np.einsum("ij,ij->i", actual, inside) / np.where(lengths > 0, lengths, 1)
    scored = ~np.isnan(predicted[rows])
    ranks = [
        _own_ranks(*(values[folds == fold] for values in (guess, scored, actual, known)))
        for fold in np.unique(folds)
        if (folds == fold).sum() > 1
    ]
    return ProfileMeasures(
        float(1 - np.square(actual - inside).sum() / np.square(actual).sum()),
        float(cosines.mean()),
        float(np.concatenate(ranks).mean()) if ranks else np.nan,
    )


def _own_ranks(
    guess: np.ndarray, scored: np.ndarray, actual: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """For each prediction, the share of the other observed profiles that lie further from it.

    The distance is the mean squared difference over the genes that both have. Ties count half.
    """
    has_guess, has_actual = scored.astype(float), known.astype(float)
    squares = guess**2 @ has_actual.T - 2 * guess @ actual.T + has_guess @ (actual**2).T
    shared = has_guess @ has_actual.T
    distances = (squares / np.maximum(shared, 1)).astype(np.float32)
    beyond = np.sign(distances - np.diag(distances)[:, None]) * (shared > 0)
    return 0.5 + 0.5 * beyond.sum(axis=1) / (len(guess) - 1)
