"""The method `ensemble`: learn from the training knockouts what a true effect looks like.

A training cause gets its features from samples that never perturb it, just as a held-out cause
does: from the subsamples that left it out, and from inner folds of the training perturbations.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.methods.edges import Edges
from anchorscreen.methods.needs import unmet_need
from anchorscreen.methods.registry import ENSEMBLE_SOURCES, METHODS
from anchorscreen.settings.analysis import Resampling, Rule, Thresholds
from anchorscreen.solvers.factors import without_factors
from anchorscreen.spans import spans
from anchorscreen.validation.features import Evidence, Features
from anchorscreen.validation.folds import Fold, assign_folds, held_out_of
from anchorscreen.validation.hurdles import hurdles, nearness
from anchorscreen.validation.ranker import Labels, Ranker
from anchorscreen.validation.rules import check_rule, default_rules
from anchorscreen.validation.stability import Stability, fitter
from anchorscreen.validation.stages import Stage
from anchorscreen.validation.tally import Tally
from anchorscreen.validation.truth import TRUE, UNDEFINED, find_truth

_INNER_FOLDS = 6
_BLOCK_PAIRS = 2**19


class EnsembleOptions(Thresholds, Resampling):
    truth: Rule | None = None
    """The rule to learn."""


@dataclass
class Ensemble:
    """For one fold. Of `measured`, the whole screen's profiles, only training rows are used."""

    measured: Effects
    fold: Fold
    tallies: dict[str, Tally]
    options: EnsembleOptions
    most: Stage = Stage.CANDIDATES

    @cached_property
    def _profiles(self) -> Effects:
        unseen = set(self.measured.screen.targets) - set(self.fold.training.targets)
        return self.measured.without(unseen, self.fold.genes)

    @cached_property
    def _rule(self) -> str:
        return self.options.truth or default_rules(self.measured.screen)[0]

    @cached_property
    def _selections(self) -> dict[str, tuple[np.ndarray, ...]]:
        """By method: causes, responses, frequencies and sizes in the fits without the cause."""
        screen, subsamples = self.fold.training, self.options.subsamples
        fits = np.zeros(len(screen.genes))
        for subsample in range(subsamples):
            fits += screen.hits[self.fold.half(self.options.seed, subsample)].getnnz(axis=0) == 0
        selections = {}
        for name, tally in self.tallies.items() if subsamples else ():
            pair = tally.pairs(len(self.measured.screen.genes))
            cause, response = (np.searchsorted(self.fold.genes, genes) for genes in pair)
            shares = (column / fits[cause] for column in (tally.counts, tally.coefficient))
            selections[name] = (cause, response, *shares)
        return selections

    def _features(
        self, evidence: Evidence, causes: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Features]]:
        size = len(self.fold.genes)
        for part in spans(len(causes), max(_BLOCK_PAIRS // size, 1)):
            features, row = evidence.features(causes[part]), np.full(size, -1)
            row[causes[part]] = np.arange(part.stop - part.start)
            for name, (cause, response, *columns) in self._selections.items():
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
        screen = self.fold.training
        inner = assign_folds(screen.targets, _INNER_FOLDS, self.options.seed)
        numbers = np.array([inner.get(name, 0) for name in screen.genes[causes]], dtype=int)
        for number in np.unique(numbers):
            left_out = held_out_of(inner, number)
            rest = screen.subset(screen.rows_without(left_out))
            if len(rest.obs) > 1:
                evidence = Evidence(rest, self._profiles.without(left_out), self._rule, true_share)
                for block, features in self._features(evidence, causes[numbers == number]):
                    yield evidence, block, features

    @cached_property
    def ranker(self) -> Ranker:
        causes = self._profiles.screen.causes
        states = find_truth(self._profiles, self._rule, self.options).states
        ranker = Ranker(states == TRUE, states != UNDEFINED, self.options.seed, self.most)
        if ranker.stage > Stage.BLEND:
            labels = self._labels(states, ranker.true_share)
            for _, block, features in self._cross_fitted(causes, ranker.true_share):
                ranker.collect(features, labels.where(np.searchsorted(causes, block)))
            ranker.learn()
        return ranker

    def _labels(self, states: np.ndarray, true_share: float) -> Labels:
        profiles = self._profiles
        shifts = profiles.trans
        hurdle = hurdles(profiles, self._rule, true_share)
        near, direct = (
            nearness(hurdle.scaled(np.nan_to_num(effects[profiles.of_causes]))).astype(np.float32)
            for effects in (shifts, without_factors(shifts).values)
        )
        cause = np.broadcast_to(np.arange(len(states))[:, None], states.shape)
        return Labels(cause, states == TRUE, states != UNDEFINED, near, direct)

    def blocks(self, causes: np.ndarray) -> Iterator[Edges]:
        """Every pair of `causes`, with genes numbered as in the fold's training screen."""
        ranker = self.ranker
        for evidence, block, features in self._cross_fitted(causes, ranker.true_share):
            yield Edges.of_matrix(block, ranker.score(features), evidence.slopes(features))


def fit_on_all(
    measured: Screen, fold: Fold, causes: np.ndarray, options: dict[str, Any], workers: int
) -> Edges:
    """The ensemble from scratch, on its sources' default options."""
    checked = EnsembleOptions.checked(options)
    if checked.truth:
        check_rule(measured, checked.truth)
    defaults = {name: METHODS[name].options() for name in ENSEMBLE_SOURCES}
    fitters = {
        name: fitter(name, given, subsampled=True)
        for name, given in defaults.items()
        if not unmet_need(fold.training, given, halved=True)
    }
    stability = Stability(fitters, checked, len(measured.genes), workers)
    tallies = stability.run(fold, range(checked.subsamples))
    return Edges.joined(list(Ensemble(Effects(measured), fold, tallies, checked).blocks(causes)))
