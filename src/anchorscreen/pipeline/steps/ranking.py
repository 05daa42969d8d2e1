"""Any method's scored pairs for one fold, whether from stored tallies or computed now.

The modules are imported by kind of method, since a job that adds up tallies needs none of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from anchorscreen.data.pooling import fitting_samples
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.files import write_json
from anchorscreen.methods.edges import Edges
from anchorscreen.methods.registry import ENSEMBLE, METHODS
from anchorscreen.progress import say
from anchorscreen.settings.analysis import Samples
from anchorscreen.spans import spans
from anchorscreen.validation.folds import ALL_DATA, Fold
from anchorscreen.validation.stages import Stage
from anchorscreen.validation.tally import Tally

_BLOCK_PAIRS = 2**22


@dataclass
class Ranking:
    measured: Screen
    pools: Path | None
    folds: dict[str, int]
    tallies: list[Path]
    truth: Path | None
    settings: dict[str, Any]
    most: Stage = Stage.CANDIDATES  # of the ensemble

    def __post_init__(self) -> None:
        self.notes: list[str] = []
        self._stages: list[Stage] = []

    def write_notes(self, path: Path, dataset: str) -> None:
        for note in self.notes:
            say(f"{dataset}: {note}")
        write_json(path, {"notes": self.notes, "stages": self._stages})

    @cached_property
    def profiles(self) -> Effects:
        assert self.truth is not None
        return Effects.stored(self.measured, self.truth)

    @cached_property
    def _fitted(self) -> Screen:
        screen = self.measured if self.pools is None else Screen.open(self.pools)
        return fitting_samples(screen, Samples.checked(self.settings["samples"]))

    def blocks(self, number: int) -> Iterator[Edges]:
        """The pairs of the causes that fold `number` predicts, each cause within one block."""
        method, size = self.settings["method"], len(self.measured.genes)
        fold = Fold(self._fitted, self.folds, number, self.settings["samples"]["max_genes"])
        if len(fold.causes) == 0 or len(fold.training.obs) < 2:
            return
        tallies = {
            k: Tally.read(self.tallies, key, number) for k, key in self.settings["keys"].items()
        }
        if method == ENSEMBLE:
            blocks = self._ensemble(fold, tallies)
        elif not tallies:
            blocks = self._baseline(fold)
        else:
            stable = self.settings["options"].get("stability", True)
            edges = tallies[method].ranked(size, self.settings["resampling"]["subsamples"] * stable)
            yield edges.where(np.isin(edges.cause, fold.causes))
            return
        yield from (edges.renumbered(fold.genes) for edges in blocks)

    def _baseline(self, fold: Fold) -> Iterator[Edges]:
        method = METHODS[self.settings["method"]]
        training = import_module("anchorscreen.methods.training").Training(fold.training)
        for part in spans(len(fold.causes), max(_BLOCK_PAIRS // len(fold.genes), 1)):
            training.causes = fold.fitted_causes[part]
            yield method.load()(training, method.options())

    def _ensemble(self, fold: Fold, tallies: dict[str, Tally]) -> Iterator[Edges]:
        module = import_module("anchorscreen.validation.ensemble")
        options = module.EnsembleOptions.checked(
            self.settings["options"] | self.settings["resampling"]
        )
        ensemble = module.Ensemble(self.profiles, fold, tallies, options, self.most)
        where = "all the data" if fold.number == ALL_DATA else f"fold {fold.number}"
        self.notes.append(f"ensemble: in {where}, {ensemble.ranker.summary}")
        self._stages.append(ensemble.ranker.stage)
        return ensemble.blocks(fold.fitted_causes)
