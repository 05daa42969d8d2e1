"""The ensemble's three regressions: whether a pair is true, which way it goes, and how far."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from anchorscreen.methods.shared.expectation import trusted_weights
from anchorscreen.methods.shared.fold import Profiles, TrainingFold
from anchorscreen.methods.stacking.examples import Examples, examples
from anchorscreen.methods.stacking.features import Pairs, features
from anchorscreen.parallel import thread_map
from anchorscreen.spans import spans

_BLOCK_PAIRS = 2**16
_LEAST_TRUE = 5  # pairs to learn from, and of each direction
# The ridge penalty on standardised features. It keeps a small screen near the starting point.
_PENALTY = 60.0
_FLOOR = 0.3  # of the starting rate, in units of its mean, since `similarity` can score below 0
_UNLEARNT_WEIGHT = 0.1  # of every feature, where there is too little to learn from


class Stack:
    def __init__(self, fold: TrainingFold) -> None:
        states = fold.find_truth(fold.effects)
        self._true_share = ((states > 0).sum() + 0.5) / ((states >= 0).sum() + 1)
        self._largest = np.fmax.reduce(np.abs(fold.effects.trans), None, initial=0)
        known = examples(fold, states)
        if known.is_true.sum() < _LEAST_TRUE:
            fold.notes.append("there are too few true pairs to learn from: all methods count alike")
        self._whether, self._which_way = _Whether(known, self._true_share), _WhichWay(known)
        shifts = self._shifts(known.pairs, self._whether(known.pairs), self._which_way(known.pairs))
        # The mean of a few knockouts is mostly their noise, and then no change is the better guess.
        mean, by_cause = known.pairs.mean, (known.cause, known.weight)
        self._of_mean = 1 - min(
            trusted_weights(-mean[:, None], known.observed - mean, *by_cause)[0], 1
        )
        self._how_far = trusted_weights(shifts, known.observed - self._of_mean * mean, *by_cause)

    def predict(self, fold: TrainingFold, causes: pd.Index) -> Profiles:
        found = features(fold, fold, causes)
        score, change, rises = np.empty((3, *found.sd.shape))

        def combine(rows: slice) -> None:
            pairs = found.pairs(rows)
            chance, rises[rows] = self._whether(pairs), self._which_way(pairs)
            score[rows] = chance / self._true_share
            shifts = self._shifts(pairs, chance, rises[rows])
            change[rows] = self._of_mean * pairs.mean + shifts @ self._how_far

        blocks = spans(len(causes), max(_BLOCK_PAIRS // score.shape[1], 1))
        thread_map(combine, blocks, fold.workers)
        change = np.clip(change, -self._largest, self._largest)
        # The uncertainty is the first method's, which knows nothing of what the others add.
        added = change - found.mean - np.nan_to_num(next(iter(found.changes.values())))
        return Profiles(score, change, np.hypot(found.sd, added), rises)

    def _shifts(self, pairs: Pairs, chance: np.ndarray, rises: np.ndarray) -> np.ndarray:
        """Each method's change beyond the mean, and one that follows from the other two answers.

        A slope on a gene that hardly varies can promise more than any knockout has done.
        """
        implied = chance * (2 * rises - 1) * pairs.sd
        shifts = np.concatenate([np.nan_to_num(pairs.changes), implied[..., None]], axis=-1)
        return np.clip(shifts, -self._largest, self._largest)


class _Whether:
    """A rate in proportion to the first evidence, multiplied by a learnt power of each."""

    def __init__(self, known: Examples, true_share: float) -> None:
        evidence, weights = known.pairs.evidence, known.weight
        self._typical = _positive(_mean(np.maximum(evidence, 0), weights))
        logarithms = np.log1p(self._ratios(evidence))
        self._centre = _mean(logarithms, weights)
        self._scale = _positive(
            _mean(np.nan_to_num(logarithms - self._centre) ** 2, weights) ** 0.5, 1e-6
        )
        start, standardised = self._terms(evidence)
        self._slopes = np.full(evidence.shape[1], _UNLEARNT_WEIGHT)
        self._intercept = np.log(true_share / (1 + _FLOOR))
        if known.is_true.sum() >= _LEAST_TRUE:
            model = PoissonRegressor(alpha=_PENALTY / (weights @ start), solver="newton-cholesky")
            model.fit(standardised, known.is_true / start, weights * start)  # `start` as exposure
            self._slopes, self._intercept = model.coef_, model.intercept_

    def _ratios(self, evidence: np.ndarray) -> np.ndarray:
        """To the mean, so that no unit is left."""
        return np.maximum(evidence, 0) / self._typical

    def _terms(self, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ratios = self._ratios(evidence)
        standardised = np.nan_to_num((np.log1p(ratios) - self._centre) / self._scale)
        return np.nan_to_num(ratios[..., 0]) + _FLOOR, standardised

    def __call__(self, pairs: Pairs) -> np.ndarray:
        """The rate is taken as odds, which keeps the chance below 1 and the best pairs apart."""
        start, standardised = self._terms(pairs.evidence)
        return expit(np.log(start) + standardised @ self._slopes + self._intercept)


class _WhichWay:
    """From the true pairs: the mean change and each method's, in units of the uncertainty."""

    def __init__(self, known: Examples) -> None:
        true = known.is_true
        leanings, rose = self._leanings(known.pairs)[true], known.observed[true] > 0
        self._slopes, self._intercept = np.full(leanings.shape[1], _UNLEARNT_WEIGHT), 0.0
        if np.bincount(rose, minlength=2).min() >= _LEAST_TRUE:
            model = LogisticRegression(solver="newton-cholesky").fit(leanings, rose)
            self._slopes, self._intercept = model.coef_[0], model.intercept_[0]
        else:
            self._intercept = np.log((rose.sum() + 1) / ((~rose).sum() + 1))

    @staticmethod
    def _leanings(pairs: Pairs) -> np.ndarray:
        shifts = np.concatenate([pairs.mean[..., None], np.nan_to_num(pairs.changes)], axis=-1)
        return np.arcsinh(shifts / _positive(pairs.sd)[..., None])

    def __call__(self, pairs: Pairs) -> np.ndarray:
        return expit(self._leanings(pairs) @ self._slopes + self._intercept)


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ np.nan_to_num(values) / np.maximum(weights @ ~np.isnan(values), 1)


def _positive(scales: np.ndarray, least: float = 0) -> np.ndarray:
    """Dividing by these gives 0 where there is no scale."""
    return np.where(scales > least, scales, np.inf)
