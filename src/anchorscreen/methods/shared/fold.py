"""What a method that predicts whole profiles learns from, and what it returns."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from anchorscreen.data.folds import assign_folds, held_out_of
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects, column_means
from anchorscreen.knowledge.library import Knowledge
from anchorscreen.knowledge.model import SimilarityModel
from anchorscreen.methods.shared.edges import Edges

Result = TypeVar("Result")
INNER_FOLDS = 5


class Profiles(NamedTuple):
    """Causes by genes. A pair whose score is NaN is not scored."""

    score: np.ndarray
    coefficient: np.ndarray
    sd: np.ndarray | None = None  # of the measured change around the predicted one
    rises: np.ndarray | None = None  # the chance that the response goes up, if it moves


@dataclass
class TrainingFold:
    """Nothing in it depends on a held-out sample. Genes are numbered as in `screen`."""

    screen: Screen  # the training samples, as methods are fitted on them
    measure: Callable[[], Effects]  # of the training perturbations
    find_truth: Callable[[Effects], np.ndarray]  # the first rule's states, causes by genes
    knowledge: Knowledge
    seed: int = 0
    workers: int = 1
    # By method, from the subsamples that never saw the cause perturbed: the share of them that
    # selected the pair, as its score, and its mean coefficient over them all.
    selections: Mapping[str, Edges] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # left by methods, for the user

    def __post_init__(self) -> None:
        self._shared: dict[Hashable, Any] = {}

    @cached_property
    def effects(self) -> Effects:
        return self.measure()

    @cached_property
    def mean_change(self) -> np.ndarray:
        """The profile to predict if nothing is known of the cause."""
        return column_means(self.effects.trans)

    @property  # in Python 3.11, a cached one would make the threads of all folds take turns
    def similarity(self) -> SimilarityModel:
        given = (self.effects, self.screen, self.knowledge, self.workers)
        return self.shared(SimilarityModel, lambda: SimilarityModel(*given))

    def shared(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Compute something once for all methods, and for all blocks of causes."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def without(self, targets: set[str]) -> "TrainingFold":
        """An inner fold. Its `selections` stay, as they never saw their own cause perturbed."""
        screen = self.screen.subset(self.screen.rows_without(targets))
        return replace(self, screen=screen, measure=lambda: self.effects.without(targets), notes=[])

    def unseen(
        self, causes: pd.Index, predict: Callable[["TrainingFold", pd.Index], Profiles]
    ) -> Profiles:
        """`predict`, from folds that never perturb the cause, which would else be looked up."""
        tried = causes.intersection(self.screen.targets)
        if tried.empty:
            return predict(self, causes)
        count = ceil(INNER_FOLDS * len(tried) / len(self.screen.targets))
        parts = assign_folds(tried, count, self.seed)
        numbers = np.array([parts.get(cause, 0) for cause in causes])
        # Other causes' selections come from subsamples that may have held these causes' samples.
        blind = replace(self, selections={}, measure=lambda: self.effects)
        found = [
            predict(blind.without(held_out_of(parts, k)) if k else self, causes[numbers == k])
            for k in np.unique(numbers)
        ]
        order = np.argsort(np.argsort(numbers, kind="stable"))
        layers = zip(*found, strict=True)
        whole: list[Any] = [None if x[0] is None else np.vstack(x)[order] for x in layers]
        return Profiles(*whole)
