"""Each perturbation's mean expression, and the reference that it is compared with."""

import warnings
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anchorscreen.data.screen import Screen
from anchorscreen.io.raw import row_blocks
from anchorscreen.solvers.factors import MAD_TO_SD

_LEAST_CONTROLS = 3  # for a standard deviation worth dividing by


class Controls(NamedTuple):
    sizes: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray


def column_means(values: np.ndarray) -> np.ndarray:
    """Of the values present, or 0."""
    return np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)


class Effects:
    """Arrays have a row for each of the screen's perturbations. NaN is a value not measured."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.pvalues: np.ndarray | None = None  # of the rank tests, once a rule has made them

    @cached_property
    def means(self) -> np.ndarray:
        return self.screen.group_means(self.screen.codes, len(self.screen.perturbations))

    @cached_property
    def controls(self) -> Controls:
        screen = self.screen.subset(np.flatnonzero(self.screen.is_control))
        mean = screen.group_means(np.zeros(len(screen.obs), dtype=int), 1)[0]
        count, squares = np.zeros((2, len(mean)))
        lowest, highest = np.full((2, len(mean)), np.nan)
        for span in row_blocks(screen.matrix):
            values = screen.take(np.arange(span.start, span.stop))
            count += (~np.isnan(values)).sum(axis=0)
            squares += np.nansum((values - mean) ** 2, axis=0)
            lowest = np.fmin(lowest, np.fmin.reduce(values))
            highest = np.fmax(highest, np.fmax.reduce(values))
        deviation = np.sqrt(squares / np.maximum(count - 1, 1)) * (highest > lowest)
        return Controls(count, mean, deviation, lowest, highest)

    @cached_property
    def _reference(self) -> tuple[np.ndarray, np.ndarray]:
        """The controls' mean and SD or, for genes with too few, the profiles' median and MAD."""
        centre, spread = self.controls.mean.copy(), self.controls.deviation.copy()
        few = self.controls.sizes < _LEAST_CONTROLS
        if few.any():
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                centre[few] = np.nanmedian(self.means[:, few], axis=0)
                distances = np.abs(self.means[:, few] - centre[few])
                spread[few] = MAD_TO_SD * np.nanmedian(distances, axis=0)
        # Without any spread there is no scale to call a change large on: its z is 0.
        return centre, np.where(spread > 0, spread, np.inf)

    @cached_property
    def change(self) -> np.ndarray:
        return self.means - self.centre

    @property
    def centre(self) -> np.ndarray:
        return self._reference[0]

    @property
    def spread(self) -> np.ndarray:
        return self._reference[1]

    @cached_property
    def of_causes(self) -> np.ndarray:
        """The row of each of the screen's causes."""
        return self.screen.perturbations.get_indexer(self.screen.genes[self.screen.causes])

    @property
    def typical_own_change(self) -> float:
        """The median of `own_change`: what a perturbation of this screen does to its own gene."""
        known = self.own_change[~np.isnan(self.own_change)]
        return float(np.median(known)) if len(known) else -1.0

    @property
    def own_change(self) -> np.ndarray:
        """How far each cause moved when it was perturbed itself."""
        return self.change[self.of_causes, self.screen.causes]

    @cached_property
    def trans(self) -> np.ndarray:
        """The changes, with NaN where the gene is a target of the perturbation."""
        samples, genes = self.screen.hits.nonzero()
        values = self.change.copy()
        values[self.screen.codes[samples], genes] = np.nan
        return values

    @property
    def responsiveness(self) -> np.ndarray:
        """Each gene's mean absolute z."""
        return column_means(np.abs(self.trans) / self.spread)

    def without(self, targets: set[str], genes: np.ndarray | None = None) -> "Effects":
        """Those of the samples that perturb none of `targets`, without reading them again.

        Each row comes from its own samples and the controls alone, so nothing leaks into the rest.
        """
        screen = self.screen.subset(self.screen.rows_without(targets))
        whole = genes is None or len(genes) == len(screen.genes)
        columns = slice(None) if whole else genes
        fewer = Effects(screen if genes is None or whole else screen.with_genes(genes))
        rows = self.screen.perturbations.get_indexer(screen.perturbations)
        fewer.means = self.means[rows][:, columns]
        fewer.controls = Controls(*(values[columns] for values in self.controls))
        if self.pvalues is not None:
            fewer.pvalues = self.pvalues[rows][:, columns]
        return fewer

    def arrays(self) -> dict[str, Any]:
        """What took a pass over the samples, to be stored."""
        tested = {} if self.pvalues is None else {"pvalues": self.pvalues}
        return {"means": self.means, "controls": np.array(self.controls), **tested}

    @classmethod
    def stored(cls, screen: Screen, path: Path) -> "Effects":
        effects = cls(screen)
        with np.load(path) as file:
            effects.means, effects.controls = file["means"], Controls(*file["controls"])
            effects.pvalues = file.get("pvalues")
        return effects
