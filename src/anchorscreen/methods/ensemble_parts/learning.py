"""The method `ensemble`: learn from the training knockouts what a true effect looks like.

A training cause gets its features from samples that never perturb it, just as a held-out cause
does: from the subsamples that left it out, and from inner folds of the training perturbations.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from anchorscreen.data.folds import assign_folds, held_out_of
from anchorscreen.methods.ensemble_parts.features import Evidence, Features
from anchorscreen.methods.ensemble_parts.hurdles import hurdles, nearness
from anchorscreen.methods.ensemble_parts.ranker import Labels, Ranker
from anchorscreen.methods.ensemble_parts.stages import Stage
from anchorscreen.methods.shared.fold import Profiles, TrainingFold
from anchorscreen.solvers.factors import without_factors
from anchorscreen.spans import spans

_INNER_FOLDS = 6
_BLOCK_PAIRS = 2**19


@dataclass
class Ensemble:
    fold: TrainingFold
    most: Stage = Stage.CANDIDATES

    def _features(
        self, evidence: Evidence, causes: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Features]]:
        size = len(self.fold.screen.genes)
        for part in spans(len(causes), max(_BLOCK_PAIRS // size, 1)):
            features, row = evidence.features(causes[part]), np.full(size, -1)
            row[causes[part]] = np.arange(part.stop - part.start)
            for name, edges in self.fold.selections.items():
                cause, response, *columns = edges[:4]
                ahead, back = row[cause] >= 0, row[response] >= 0
                matrices = np.zeros((3, part.stop - part.start, size), dtype=np.float32)
                matrices[:2, row[cause[ahead]], response[ahead]] = [c[ahead] for c in columns]
                matrices[2, row[response[back]], cause[back]] = columns[0][back]
                matrices[1] = evidence.sizes(matrices[1], causes[part])
                titles = (f"{name}_frequency", f"{name}_size", f"{name}_reversed")
                features.update(zip(titles, matrices, strict=True))
            yield causes[part], features

    def _cross_fitted(
        self, causes: np.ndarray, true_share: float
    ) -> Iterator[tuple[Evidence, np.ndarray, Features]]:
        screen = self.fold.screen
        inner = assign_folds(screen.targets, _INNER_FOLDS, self.fold.settings.seed)
        numbers = np.array([inner.get(name, 0) for name in screen.genes[causes]], dtype=int)
        for number in np.unique(numbers):
            left_out = held_out_of(inner, number)
            rest = screen.subset(screen.rows_without(left_out))
            if len(rest.obs) > 1:
                evidence = Evidence(
                    rest, self.fold.effects.without(left_out), self.fold.rule, true_share
                )
                for block, features in self._features(evidence, causes[numbers == number]):
                    yield evidence, block, features

    @cached_property
    def ranker(self) -> Ranker:
        causes = self.fold.effects.screen.measured_causes
        states = self.fold.find_truth(self.fold.effects)[: len(causes)]
        ranker = Ranker(states > 0, states >= 0, self.fold.settings.seed, self.most)
        if ranker.stage > Stage.BLEND:
            labels = self._labels(states, ranker.true_share)
            for _, block, features in self._cross_fitted(causes, ranker.true_share):
                ranker.collect(features, labels.where(np.searchsorted(causes, block)))
            ranker.learn()
        return ranker

    def _labels(self, states: np.ndarray, true_share: float) -> Labels:
        profiles = self.fold.effects
        shifts = profiles.trans
        hurdle = hurdles(profiles, self.fold.rule, true_share)
        near, direct = (
            nearness(
                hurdle.scaled(np.nan_to_num(effects[profiles.of_causes[: len(states)]]))
            ).astype(np.float32)
            for effects in (shifts, without_factors(shifts).values)
        )
        cause = np.broadcast_to(np.arange(len(states))[:, None], states.shape)
        return Labels(cause, states > 0, states >= 0, near, direct)

    def predict(self, causes: np.ndarray) -> Profiles:
        scores, slopes = np.full((2, len(causes), len(self.fold.screen.genes)), np.nan)
        for evidence, block, features in self._cross_fitted(causes, self.ranker.true_share):
            rows = np.flatnonzero(np.isin(causes, block))
            scores[rows], slopes[rows] = self.ranker.score(features), evidence.slopes(features)
        return Profiles(scores, slopes)
