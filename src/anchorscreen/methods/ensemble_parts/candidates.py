"""The chance that a pair with a sign of a direct link is true.

Half the label is the part of the effect that hidden factors do not explain, since only that part
follows from the link. The result is then calibrated on the truth.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression

from anchorscreen.methods.ensemble_parts.features import Features, logarithm


class _Logistic:
    """Log odds, from labels that may lie between 0 and 1."""

    def __init__(
        self, inputs: list[np.ndarray], labels: np.ndarray, weights: np.ndarray, looseness: float
    ) -> None:
        table = np.column_stack(inputs).astype(np.float64)
        self._centres, factors = table.mean(axis=0), 1 / (table.std(axis=0) + 0.01)
        table = (table - self._centres) * factors
        model = LogisticRegression(C=looseness, solver="newton-cholesky").fit(
            np.vstack([table, table]),
            np.repeat([1, 0], len(table)),
            np.concatenate([weights * labels, weights * (1 - labels)]),
        )
        self._intercept, self._slopes = model.intercept_[0], model.coef_[0] * factors

    def __call__(self, inputs: list[np.ndarray]) -> np.ndarray:
        return self._intercept + (np.column_stack(inputs) - self._centres) @ self._slopes


class CandidateModel:
    """Gives log odds. The features include `broad`, what the broad model says of the pair."""

    def __init__(
        self, features: Features, is_true: np.ndarray, direct: np.ndarray, weights: np.ndarray
    ) -> None:
        inputs = self._inputs(features)
        self._linear = _Logistic(inputs, (direct + is_true) / 2, weights, 0.03)
        odds = self._linear(inputs)
        self._bend = np.quantile(odds, 0.9)
        self._calibration = _Logistic(self._summary(odds, features), is_true, weights, 1)

    def __call__(self, features: Features) -> np.ndarray:
        return self._calibration(self._summary(self._linear(self._inputs(features)), features))

    @staticmethod
    def _inputs(features: Features) -> list[np.ndarray]:
        return [logarithm(features, name) for name in features]

    def _summary(self, odds: np.ndarray, features: Features) -> list[np.ndarray]:
        others = (logarithm(features, name) for name in ("broad", "cause_depth"))
        return [odds, np.maximum(odds - self._bend, 0), *others]
