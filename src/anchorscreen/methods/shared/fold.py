"""What a method that predicts whole profiles learns from, and what it returns."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.methods.shared.edges import Edges

Result = TypeVar("Result")


class Profiles(NamedTuple):
    """Causes by genes. A pair whose score is NaN is not scored."""

    score: np.ndarray
    coefficient: np.ndarray


@dataclass
class TrainingFold:
    """Nothing in it depends on a held-out sample. Genes are numbered as in `screen`."""

    screen: Screen  # the training samples, as methods are fitted on them
    measure: Callable[[], Effects]  # of the training perturbations
    rule: str  # the name of the run's first truth rule
    find_truth: Callable[[Effects], np.ndarray]  # that rule's states, causes by genes
    settings: Any  # of the run, such as its `seed`
    workers: int = 1
    # By method, from the subsamples that never saw the cause perturbed: the share of them that
    # selected the pair, as its score, and its mean coefficient over them all.
    selections: Mapping[str, Edges] = field(default_factory=dict)
    # For the fit on all the data: the folds whose held-out scores vouch for it.
    tested_by: list[dict[str, Any]] = field(default_factory=list)
    # Left by methods: lines for the user, and facts for `tested_by`.
    notes: list[str] = field(default_factory=list)
    record: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._shared: dict[Hashable, Any] = {}

    @cached_property
    def effects(self) -> Effects:
        return self.measure()

    def shared(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Compute something once for all methods, and for all blocks of causes."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def without(self, targets: set[str]) -> "TrainingFold":
        """An inner fold. Its `selections` stay, as they never saw their own cause perturbed."""
        screen = self.screen.subset(self.screen.rows_without(targets))
        return replace(
            self, screen=screen, measure=lambda: self.effects.without(targets), notes=[], record={}
        )
