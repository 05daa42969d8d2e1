"""From a pair's features to the chance that it is true.

A broad logistic model ranks all pairs, and is shrunk towards a fixed blend, which stands in where
there is too little to learn from. Candidates, the pairs with a sign of a direct link, get a model
of their own. Half its label is the part of the effect that hidden factors do not explain, since
only that part follows from the link. It is then calibrated on the truth.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from anchorscreen.validation.features import Features

LEAST_TRUE, LEAST_CAUSES = 10, 20
_LEAST_CANDIDATES = 30  # true ones, and false ones
_SELECTED, _LINKED = 0.05, 3.0  # a candidate's mean frequency over the methods, or its link's z
_OTHER_PAIRS = 60_000  # drawn at random to learn from, besides the true and the candidates
_MOST_PAIRS = 200_000  # of the true, and of the candidates
_NEAR_MISSES = 100  # they weigh as much as the truth where there are this many true pairs
# The broad model's inputs, each with a scale: the smaller, the more its weight is shrunk.
# A cause's features repeat in all its pairs, and so have less evidence than they seem to.
_BROAD = {
    "blend": 10, "link": 1, "link_size": 1, "size": 1, "correlation": 1, "mimicked": 1,
    "response_rate": 1, "response_prior": 1, "response_scatter": 1, "response_largest": 1,
    "cause_depth": 0.3, "cause_prior": 0.3, "cause_spread": 0.3, "cause_links": 0.3,
}  # fmt: skip


class Labels(NamedTuple):
    """What the training knockouts showed, causes by genes."""

    is_true: np.ndarray
    defined: np.ndarray
    nearness: np.ndarray  # of the effect to the rule's hurdle
    direct: np.ndarray  # the same for the effect without the hidden factors

    def where(self, index: np.ndarray) -> "Labels":
        return Labels(*(values[index] for values in self))


def blend(features: Features) -> np.ndarray:
    """Relative odds: how often the response moves far, and more where the slope says it will."""
    size = features["size"] * features["direct_size"]
    return (features["response_rate"] + 1e-3) * (1 + 3 * size / (1 + size))


def _with_summaries(features: Features) -> tuple[Features, np.ndarray]:
    """Also the blend and the mean frequency of selection, and which pairs are candidates."""
    parts = [values for name, values in features.items() if name.endswith("_frequency")]
    frequency = sum(parts, np.zeros_like(features["link"])) / max(len(parts), 1)
    candidates = (frequency > _SELECTED) | (features["link"] > _LINKED)
    return {**features, "blend": blend(features), "frequency": frequency}, candidates


def _chosen(features: Features, chosen: np.ndarray) -> Features:
    return {k: np.broadcast_to(v, chosen.shape)[chosen] for k, v in features.items()}


def _logarithm(name: str, values: np.ndarray) -> np.ndarray:
    """Sizes act by their ratios, down to a floor below which they are all alike."""
    floor = 1e-3 if name in ("blend", "response_rate") else 0.1
    if name.endswith(("frequency", "reversed", "reverse", "link")):
        floor = 1
    return np.log(np.add(values, floor, dtype=np.float32))


class _Logistic:
    """Log odds, from labels that may lie between 0 and 1."""

    def __init__(
        self, inputs: list[np.ndarray], labels: np.ndarray, weights: np.ndarray,
        looseness: float, scales: float | list[float] = 1,
    ) -> None:  # fmt: skip
        table = np.column_stack(inputs).astype(np.float64)
        self._centres = table.mean(axis=0)
        factors = np.asarray(scales) / (table.std(axis=0) + 0.01)
        table = (table - self._centres) * factors
        model = LogisticRegression(C=looseness, solver="newton-cholesky").fit(
            np.vstack([table, table]),
            np.repeat([1, 0], len(table)),
            np.concatenate([weights * labels, weights * (1 - labels)]),
        )
        self._intercept, self._slopes = model.intercept_[0], model.coef_[0] * factors

    def __call__(self, inputs: list[np.ndarray]) -> np.ndarray:
        terms = zip(inputs, self._centres, self._slopes, strict=True)
        return self._intercept + sum(slope * (values - centre) for values, centre, slope in terms)


class _CandidateModel:
    def __init__(
        self, features: Features, broad: np.ndarray, labels: Labels, weights: np.ndarray, seed: int
    ) -> None:
        from sklearn.ensemble import HistGradientBoostingRegressor  # small screens need not load it

        inputs = self._inputs(features, broad)
        self._per_pair = [*(not name.startswith("cause_") for name in features), True]
        target = (labels.direct + labels.is_true) / 2
        self._linear = _Logistic(inputs, target, weights, 0.03)
        self._trees = HistGradientBoostingRegressor(
            learning_rate=0.06, max_iter=80, max_leaf_nodes=8, max_features=0.3, max_bins=63,
            early_stopping=False, random_state=seed % 2**32,
        ).fit(self._of_pairs(inputs, self._linear(inputs)), target, weights)  # fmt: skip
        direct = self._direct(inputs)
        self._bend = np.quantile(direct, 0.9)
        self._calibration = _Logistic(
            self._summary(direct, features, broad), labels.is_true, weights, 1
        )

    def __call__(self, features: Features, broad: np.ndarray) -> np.ndarray:
        direct = self._direct(self._inputs(features, broad))
        return self._calibration(self._summary(direct, features, broad))

    @staticmethod
    def _inputs(features: Features, broad: np.ndarray) -> list[np.ndarray]:
        return [*(_logarithm(name, values) for name, values in features.items()), broad]

    def _of_pairs(self, inputs: list[np.ndarray], linear: np.ndarray) -> np.ndarray:
        """By a cause's own features, trees would recognise it and learn its luck by heart."""
        return np.column_stack([*compress(inputs, self._per_pair), linear])

    def _direct(self, inputs: list[np.ndarray]) -> np.ndarray:
        linear = self._linear(inputs)
        refined = self._trees.predict(self._of_pairs(inputs, linear))
        return (linear + logit(np.clip(refined, 0.002, 0.98))) / 2

    def _summary(
        self, direct: np.ndarray, features: Features, broad: np.ndarray
    ) -> list[np.ndarray]:
        return [direct, np.maximum(direct - self._bend, 0), broad, np.log(features["cause_depth"])]


class Ranker:
    """`collect` every block of the training pairs and then `learn`, if it `learns`."""

    def __init__(self, is_true: np.ndarray, defined: np.ndarray, seed: int) -> None:
        n_true, n_pairs, n_causes = int(is_true.sum()), int(defined.sum()), defined.any(1).sum()
        self.learns = min(n_true, n_pairs - n_true) >= LEAST_TRUE and n_causes >= LEAST_CAUSES
        found = f"{n_true:,} true pairs among {n_causes:,} training causes"
        self.summary = f"learnt from {found}"
        if not self.learns:
            self.summary = (
                f"a fixed blend is used, as {found} are too few to learn from "
                f"(it takes {LEAST_TRUE} among {LEAST_CAUSES})"
            )
        self.true_share = (n_true + 1) / (n_pairs + 2)
        self._n_true, self._n_pairs = n_true, n_pairs
        self._seed, self._rng = seed, np.random.default_rng(seed)
        self._examples: list[tuple[Features, Labels, np.ndarray]] = []
        self._of_candidates: _CandidateModel | None = None

    def collect(self, features: Features, labels: Labels) -> None:
        """Keep a weighted sample of some training pairs."""
        features, candidates = _with_summaries(features)
        of_candidates = _MOST_PAIRS / max(candidates.mean() * self._n_pairs, 1)
        chance = np.where(candidates, of_candidates, _OTHER_PAIRS / self._n_pairs)
        chance = np.minimum(np.where(labels.is_true, _MOST_PAIRS / self._n_true, chance), 1)
        kept = labels.defined & (self._rng.random(chance.shape) < chance)
        examples = _chosen({**features, "candidate": candidates}, kept)
        self._examples.append((examples, labels.where(kept), 1 / chance[kept]))

    def learn(self) -> None:
        blocks, parts, weighted = zip(*self._examples, strict=True)
        self._examples = []
        features = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
        labels = Labels(*map(np.concatenate, zip(*parts, strict=True)))
        weights, candidates = np.concatenate(weighted), features.pop("candidate")

        near = labels.nearness * min(self._n_true / max(weights @ labels.nearness, 1e-9), 1)
        trust = self._n_true / (self._n_true + _NEAR_MISSES)
        inputs = self._broad_inputs(features)
        self._broad = _Logistic(
            inputs, trust * labels.is_true + (1 - trust) * near, weights, 0.02, [*_BROAD.values()]
        )
        if np.bincount(labels.is_true[candidates], minlength=2).min() >= _LEAST_CANDIDATES:
            self._of_candidates = _CandidateModel(
                _chosen(features, candidates),
                self._broad(inputs)[candidates],
                labels.where(candidates),
                weights[candidates],
                self._seed,
            )

    @staticmethod
    def _broad_inputs(features: Features) -> list[np.ndarray]:
        return [_logarithm(name, features[name]) for name in _BROAD]

    def score(self, features: Features) -> np.ndarray:
        if not self.learns:
            return expit(logit(self.true_share) + np.log(blend(features)))
        features, candidates = _with_summaries(features)
        odds = self._broad(self._broad_inputs(features))
        if self._of_candidates and candidates.any():
            odds[candidates] = self._of_candidates(_chosen(features, candidates), odds[candidates])
        return expit(odds)
