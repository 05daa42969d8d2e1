"""The ensemble's three regressions, learnt on inner folds of the training perturbations."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from anchorscreen.data.folds import assign_folds, held_out_of
from anchorscreen.methods.shared.expectation import trusted_weights
from anchorscreen.methods.shared.fold import INNER_FOLDS, Profiles, TrainingFold
from anchorscreen.methods.stacking.features import Columns, Features, features
from anchorscreen.spans import spans

_ENOUGH_CAUSES, _ENOUGH_PAIRS = 500, 4_000_000  # with both, further inner folds add nothing
_BLOCK_PAIRS = 2**21
_DRAWN = 100_000  # of the true pairs, of those that a method selected, and of the rest
_LEAST_EACH = 5  # examples of each outcome, to learn from
_INVERSE_PENALTY = 0.05  # scikit-learn's C, on standardised features
_UNLEARNT_WEIGHT = 0.1  # of every feature, where there is too little to learn from


class Examples(NamedTuple):
    """Training pairs, each with the features that it has while its cause is held out."""

    evidence: np.ndarray
    changes: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    cause: np.ndarray
    is_true: np.ndarray
    observed: np.ndarray
    weight: np.ndarray  # how many pairs it stands for


class Stack:
    def __init__(self, fold: TrainingFold) -> None:
        states = fold.find_truth(fold.effects)
        self._true_share = ((states > 0).sum() + 0.5) / ((states >= 0).sum() + 1)
        self._largest = np.nan_to_num(np.fmax.reduce(np.abs(fold.effects.trans), None, initial=0))
        parts = list(_examples(fold, states))
        self._pairs = Examples(*map(np.concatenate, zip(*parts, strict=True))) if parts else None
        if (pairs := self._pairs) is None:
            return
        self._typical = _mean(pairs.evidence, pairs.weight)
        logarithms = self._logarithms(pairs.evidence)
        self._centre = _mean(logarithms, pairs.weight)
        self._scale = np.sqrt(_mean(np.nan_to_num(logarithms - self._centre) ** 2, pairs.weight))
        self._scale[self._scale < 1e-6] = np.inf
        self._whether = _logistic(self._standardised(pairs.evidence), pairs.is_true, pairs.weight)
        if not _can_learn(pairs.is_true):
            fold.notes.append(
                "there are too few true pairs to learn from, so all methods count alike"
            )
        changes, true = self._bounded(pairs.changes), pairs.is_true
        self._how_much = trusted_weights(
            changes, pairs.observed - pairs.mean, pairs.cause, pairs.weight
        )
        leanings = _leanings(changes[true], pairs.mean[true], pairs.sd[true])
        self._which_way = _logistic(leanings, pairs.observed[true] > 0, pairs.weight[true], 1.0)

    def predict(self, fold: TrainingFold, causes: pd.Index) -> Profiles:
        found, shape = features(fold, fold, causes), (len(causes), len(fold.mean_change))
        mean, sd = np.broadcast_to(found.mean, shape), found.sd
        if self._pairs is None:
            return Profiles(np.ones(shape), mean, sd, np.full(shape, 0.5))
        layers = np.empty((3, *shape))
        for row in spans(len(causes), max(_BLOCK_PAIRS // 8 // shape[1], 1)):
            evidence = self._standardised(_table(found.evidence, shape, row))
            changes = self._bounded(_table(found.changes, shape, row))
            layers[0, row] = self._whether(evidence) / self._true_share
            layers[1, row] = mean[row] + changes @ self._how_much
            layers[2, row] = self._which_way(_leanings(changes, mean[row], sd[row]))
        return Profiles(layers[0], np.clip(layers[1], -self._largest, self._largest), sd, layers[2])

    def _logarithms(self, evidence: np.ndarray) -> np.ndarray:
        """Evidence multiplies the odds, and has no unit: it counts by its ratio to the mean."""
        return np.log1p(
            np.maximum(evidence, 0) / np.where(self._typical > 0, self._typical, np.inf)
        )

    def _standardised(self, evidence: np.ndarray) -> np.ndarray:
        return np.nan_to_num((self._logarithms(evidence) - self._centre) / self._scale)

    def _bounded(self, changes: np.ndarray) -> np.ndarray:
        """A slope on a gene that hardly varies can promise more than any knockout has done."""
        return np.clip(np.nan_to_num(changes), -self._largest, self._largest)


class Logistic(NamedTuple):
    weights: np.ndarray
    intercept: float

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return expit(values @ self.weights + self.intercept)


def _can_learn(outcomes: np.ndarray) -> bool:
    return np.bincount(outcomes, minlength=2).min() >= _LEAST_EACH


def _logistic(
    values: np.ndarray, outcomes: np.ndarray, weights: np.ndarray, inverse: float = _INVERSE_PENALTY
) -> Logistic:
    if not _can_learn(outcomes):
        share = (weights @ outcomes + 0.5) / (weights.sum() + 1)
        return Logistic(np.full(values.shape[1], _UNLEARNT_WEIGHT), logit(share))
    model = LogisticRegression(C=inverse, solver="newton-cholesky").fit(values, outcomes, weights)
    return Logistic(model.coef_[0], model.intercept_[0])


def _leanings(changes: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """The mean change and each method's, in units of the response's uncertainty."""
    shifts = np.concatenate([mean[..., None], changes], axis=-1)
    return np.arcsinh(shifts / np.where(sd > 0, sd, np.inf)[..., None])


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ np.nan_to_num(values) / np.maximum(weights @ ~np.isnan(values), 1)


def _table(columns: Columns, shape: tuple[int, int], index: slice | np.ndarray) -> np.ndarray:
    return np.stack([np.broadcast_to(values, shape)[index] for values in columns.values()], -1)


def _examples(fold: TrainingFold, states: np.ndarray) -> Iterator[Examples]:
    effects, rng = fold.effects, np.random.default_rng(fold.seed)
    names = effects.screen.perturbations[effects.of_causes]
    parts = assign_folds(names[(states >= 0).any(axis=1)], INNER_FOLDS, fold.seed)
    numbers = np.array([parts.get(name, 0) for name in names], dtype=int)
    causes, pairs = (
        np.bincount(numbers, x)[1:].cumsum() for x in (None, (states >= 0).sum(axis=1))
    )
    last = 1 + int(((causes < _ENOUGH_CAUSES) | (pairs < _ENOUGH_PAIRS)).sum())
    used = np.count_nonzero((numbers > 0) & (numbers <= last))
    for number in range(1, min(last, len(causes)) + 1):
        inner, own = fold.without(held_out_of(parts, number)), np.flatnonzero(numbers == number)
        for block in spans(len(own), max(_BLOCK_PAIRS // states.shape[1], 1)):
            rows = own[block]
            found = features(inner, fold, names[rows])
            chance = _chance_of_drawing(found, fold, states[rows], _DRAWN * len(rows) / used)
            drawn = rng.random(chance.shape) < chance
            yield Examples(
                _table(found.evidence, drawn.shape, drawn),
                _table(found.changes, drawn.shape, drawn),
                np.broadcast_to(found.mean, drawn.shape)[drawn],
                found.sd[drawn],
                rows[drawn.nonzero()[0]],
                states[rows][drawn] > 0,
                effects.trans[effects.of_causes[rows]][drawn],
                1 / chance[drawn],
            )


def _chance_of_drawing(
    found: Features, fold: TrainingFold, states: np.ndarray, count: float
) -> np.ndarray:
    """The rare kinds of pairs teach the most, so each kind gets the same room."""
    selected = np.any([found.evidence[name] > 0.1 for name in fold.selections], axis=0)
    kinds = np.select([states < 0, states > 0, selected], [0, 1, 2], 3)
    sizes = np.bincount(kinds.ravel(), minlength=4)
    return np.minimum(count / sizes[kinds], 1) * (kinds > 0)
