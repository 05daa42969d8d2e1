"""From a pair's features to its chance of being true, relative to a typical pair's.

The chance itself would not do: the fold that holds out the strongest knockouts trains on the
fewest true pairs, and would give its lowest chances just where the most pairs are true.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from anchorscreen.methods.ensemble_parts.broad import BroadModel, log_blend
from anchorscreen.methods.ensemble_parts.candidates import CandidateModel
from anchorscreen.methods.ensemble_parts.features import Features
from anchorscreen.methods.ensemble_parts.stages import Stage

LEAST_TRUE, LEAST_CAUSES = 10, 20
_LEAST_CANDIDATES = 30  # true ones, and false ones
# A candidate passes one of these: the mean frequency over the methods, a z, a log Bayes factor.
_CANDIDATE = {"frequency": 0.05, "link": 3.0, "passed": 2.0}
_OTHER_PAIRS = 60_000  # drawn at random to learn from, besides the true and the candidates
_MOST_PAIRS = 200_000  # of the true, and of the candidates
_NEAR_MISSES = 100  # they weigh as much as the truth where there are this many true pairs


class Labels(NamedTuple):
    """What the training knockouts showed, causes by genes."""

    cause: np.ndarray  # its number
    is_true: np.ndarray
    defined: np.ndarray
    nearness: np.ndarray  # of the effect to the rule's hurdle
    direct: np.ndarray  # the same for the effect without the hidden factors

    def where(self, index: np.ndarray) -> "Labels":
        return Labels(*(values[index] for values in self))


def _with_frequency(features: Features) -> tuple[Features, np.ndarray]:
    """Also the mean frequency of selection, and which pairs are candidates."""
    parts = [values for name, values in features.items() if name.endswith("_frequency")]
    frequency = sum(parts, np.zeros_like(features["link"])) / max(len(parts), 1)
    features = {**features, "frequency": frequency}
    return features, np.any([np.abs(features[k]) > at for k, at in _CANDIDATE.items()], axis=0)


def _chosen(features: Features, chosen: np.ndarray) -> Features:
    return {k: np.broadcast_to(v, chosen.shape)[chosen] for k, v in features.items()}


class Ranker:
    """Unless its `stage` is the blend, `collect` every block of training pairs and then `learn`.

    It goes no further than the stage `most`.
    """

    def __init__(self, is_true: np.ndarray, defined: np.ndarray, seed: int, most: Stage) -> None:
        n_true, n_pairs, n_causes = int(is_true.sum()), int(defined.sum()), defined.any(1).sum()
        needs = {
            f"{LEAST_CAUSES} causes": n_causes < LEAST_CAUSES,
            f"{LEAST_TRUE} true pairs": n_true < LEAST_TRUE,
            f"{LEAST_TRUE} false pairs": n_pairs - n_true < LEAST_TRUE,
        }
        found = f"{n_true:,} true pairs among {n_causes:,} training causes"
        self.stage = Stage.BLEND
        self.summary = "a fixed blend is used, as in the folds that test it"
        if lacking := " and ".join(need for need, unmet in needs.items() if unmet):
            self.summary = f"a fixed blend is used, as learning takes {lacking}: it has {found}"
        elif most > Stage.BLEND:
            self.stage, self.summary = Stage.BROAD, f"learnt from {found}"
        self.true_share = (n_true + 1) / (n_pairs + 2)
        self._n_true, self._n_pairs, self._most = n_true, n_pairs, most
        self._rng = np.random.default_rng(seed)
        self._examples: list[tuple[Features, Labels, np.ndarray]] = []

    def collect(self, features: Features, labels: Labels) -> None:
        """Keep a weighted sample of some training pairs."""
        features, candidates = _with_frequency(features)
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
        softened = trust * labels.is_true + (1 - trust) * near
        self._broad = BroadModel(features, labels.cause, softened, weights)
        labels = labels.where(candidates)
        enough = np.bincount(labels.is_true, minlength=2).min() >= _LEAST_CANDIDATES
        if enough and self._most == Stage.CANDIDATES:
            features = _chosen(features, candidates)
            features["broad"] = self._broad(features)
            self.stage = Stage.CANDIDATES
            self._of_candidates = CandidateModel(
                features, labels.is_true, labels.direct, weights[candidates]
            )

    def score(self, features: Features) -> np.ndarray:
        if self.stage == Stage.BLEND:
            return np.exp(log_blend(features), dtype=float)
        scores = self._broad(features)
        if self.stage == Stage.BROAD:
            return scores
        features, candidates = _with_frequency(features)
        if candidates.any():
            odds = self._of_candidates(_chosen({**features, "broad": scores}, candidates))
            scores[candidates] = expit(odds) / self._broad.typical_chance
        return scores
