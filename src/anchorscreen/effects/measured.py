"""What each perturbation did to each gene, beside the controls of its own batches."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtr

from anchorscreen.data.screen import Screen
from anchorscreen.effects.estimates import Controls, Estimates
from anchorscreen.effects.groups import Groups
from anchorscreen.effects.replicates import compare_replicates
from anchorscreen.effects.significance import Adjustment, largest_passing, moderated
from anchorscreen.parallel import thread_map
from anchorscreen.settings.effects import Comparison, Significance
from anchorscreen.spans import spans

# Of a normal distribution: its SD over its median and its mean absolute deviation, and the
# degrees of freedom that a value is worth to the former (Rousseeuw and Croux 1993).
_MAD_TO_SD, _MEAN_TO_SD, _MAD_EFFICIENCY = 1.482602218505602, (np.pi / 2) ** 0.5, 0.37
_BLOCK_PAIRS = 2**20
_ENOUGH_VALUES = 10  # for a gene's own spread to be good to about a quarter
# Standard errors of a target's own change: to have worked, and to vote on the screen's direction.
WORKED, _CLEAR = 2.0, 3.0


def column_means(values: np.ndarray) -> np.ndarray:
    """Of the values present, or 0."""
    totals = np.nansum(values, axis=0, dtype=np.float64)
    return totals / np.maximum((~np.isnan(values)).sum(axis=0), 1)


class Effects:
    """Arrays have a row for each of the screen's perturbations. NaN is a value not measured."""

    def __init__(
        self, screen: Screen, settings: Comparison | None = None, workers: int = 1
    ) -> None:
        self.screen, self.workers = screen, workers
        self.groups = Groups(screen, settings or Comparison())
        self.samples, self.judged = self.groups.samples, self.groups.judged

    @cached_property
    def _estimates(self) -> Estimates:
        screen = self.screen
        if not self.groups.has_controls:
            means = screen.group_means(screen.codes, len(screen.perturbations))
            zeros = np.zeros(len(screen.genes))
            controls = Controls(zeros, zeros + np.nan, zeros, zeros + np.nan, zeros + np.nan)
            return Estimates(np.array(controls), zeros, zeros, zeros, means)
        if self.groups.are_cells:
            from anchorscreen.effects.cells import compare_cells  # loads numba

            return compare_cells(self.groups, self.workers)
        return compare_replicates(self.groups, self.workers)

    @cached_property
    def controls(self) -> Controls:
        return Controls(*self._estimates.controls)

    @cached_property
    def centre(self) -> np.ndarray:
        """The controls' mean. For a gene without one, the perturbations' median, or 0 if the
        values are changes already."""
        centre, lacking = self.controls.mean.copy(), self.controls.sizes == 0
        if lacking.any():
            means = self._estimates.difference[:, lacking][self.judged]
            centre[lacking] = 0 if self.screen.relative else _medians(means)
        return centre

    @cached_property
    def change(self) -> np.ndarray:
        offset = np.where(self.controls.sizes == 0, self.centre, 0)
        return self._estimates.difference - offset if offset.any() else self._estimates.difference

    @property
    def means(self) -> np.ndarray:
        return self.change + self.centre

    @cached_property
    def _noise(self) -> tuple[np.ndarray, np.ndarray]:
        return moderated(self._estimates.variance, self._estimates.freedom)

    @cached_property
    def se(self) -> np.ndarray:
        found = self._estimates
        if found.relative_se is not None:
            return found.relative_se * np.sqrt(self._noise[0])
        return np.broadcast_to(np.nan, self.change.shape) if found.se is None else found.se

    @cached_property
    def pvalue(self) -> np.ndarray:
        """NaN throughout where there are no controls, or nothing is replicated."""
        if self._estimates.pvalue is not None:
            return self._estimates.pvalue
        if not self.tested:
            return np.broadcast_to(np.nan, self.change.shape)
        pvalue, freedom = self.change / self.se, self._noise[1] + self._estimates.silent

        def convert(rows: slice) -> None:
            pvalue[rows] = 2 * stdtr(freedom, -np.abs(pvalue[rows]))

        thread_map(convert, self.blocks, self.workers)
        return pvalue

    @property
    def blocks(self) -> list[slice]:
        """Spans of rows, for work that would take too much memory on all of them at once."""
        return spans(len(self.samples), _BLOCK_PAIRS // len(self.screen.genes) + 1)

    @property
    def tested(self) -> bool:
        return self._estimates.pvalue is not None or bool(self._noise[1].any())

    @cached_property
    def is_trans(self) -> np.ndarray:
        """The pairs that can be judged: measured, and not a target of the perturbation."""
        defined = ~np.isnan(self.change) & self.judged[:, None]
        defined[self.screen.own_genes.nonzero()] = False
        return defined

    @cached_property
    def trans(self) -> np.ndarray:
        """The changes of those pairs, and NaN elsewhere."""
        return np.where(self.is_trans, self.change, np.nan)

    @cached_property
    def _adjustments(self) -> list[Adjustment]:
        known = ~np.isnan(self.pvalue)
        return [Adjustment(self.pvalue[known & (self.is_trans == own)]) for own in (False, True)]

    def qvalues(self, rows: slice) -> np.ndarray:
        """Benjamini-Hochberg over the pairs that can be judged. The rest are corrected apart,
        since the targets' own changes are sure discoveries that would let false ones in."""
        pvalues, rest = self.pvalue[rows], ~self.is_trans[rows]
        qvalues = self._adjustments[True](pvalues)
        qvalues[rest] = self._adjustments[False](pvalues[rest])
        return qvalues

    @property
    def qvalue(self) -> np.ndarray:
        return self.qvalues(slice(None))

    def level(self, fdr: float) -> float:
        """The p-value up to which pairs are discoveries."""
        count = int((self.is_trans & ~np.isnan(self.pvalue)).sum())
        return largest_passing(self.pvalue[self.is_trans & (self.pvalue <= fdr)], count, fdr)

    def significant(self, settings: Significance) -> np.ndarray:
        large = np.abs(self.change) >= settings.min_effect * self.spread
        return self.is_trans & (self.pvalue <= self.level(settings.fdr)) & large

    @cached_property
    def _scale(self) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's typical change and its spread: 0 and the noise of one sample or, where the
        perturbations tell more than a few controls do, their median and MAD."""
        typical, spread = np.zeros(len(self.centre)), np.sqrt(self._noise[0])
        freedom, others = (
            (self._estimates.freedom + self._estimates.silent).max(),
            _MAD_EFFICIENCY * (self.judged.sum() - 1),
        )
        few = freedom < min(_ENOUGH_VALUES, others) and not self.groups.are_cells
        robust = few | (self.controls.sizes == 0) | np.isnan(spread)
        if robust.any():
            typical[robust], spread[robust] = _median_and_spread(
                self.change[self.judged][:, robust]
            )
        return typical, spread

    @property
    def spread(self) -> np.ndarray:
        """Finite and above 0."""
        return self._scale[1]

    @property
    def z(self) -> np.ndarray:
        z = self.change - self._scale[0]
        z /= self.spread
        z[~self.is_trans] = np.nan
        return z

    @property
    def responsiveness(self) -> np.ndarray:
        """Each gene's mean absolute z."""
        return column_means(np.abs(self.z))

    @cached_property
    def of_causes(self) -> np.ndarray:
        """The row of each of the screen's causes."""
        return self.screen.perturbations.get_indexer(self.screen.names[self.screen.causes])

    def own(self, values: np.ndarray) -> np.ndarray:
        """Each perturbation's entry for its own gene, if it has one target and that is measured."""
        genes = self.screen.sole_gene
        return np.where(genes >= 0, values[np.arange(len(genes)), genes], np.nan)

    @property
    def own_change(self) -> np.ndarray:
        """How far each of the screen's causes moved when it was perturbed itself."""
        return self.own(self.change)[self.of_causes]

    @property
    def own_se(self) -> np.ndarray:
        """For each perturbation. Without a test, the spread of the others' changes stands in."""
        se = self.own(self.se)
        return np.where(np.isnan(se), self.spread[self.screen.sole_gene], se)

    @property
    def worked(self) -> np.ndarray:
        """Whether each perturbation was seen to move its own gene, the screen's way."""
        return self.direction * self.own(self.change) > WORKED * self.own_se

    @cached_property
    def direction(self) -> int:
        """1 if the perturbations raise their targets, and -1 if they lower them or do neither.

        Up needs a majority of the targets to rise clearly, or a sign test among those that move.
        """
        if self.groups.settings.direction != "auto":
            return 1 if self.groups.settings.direction == "up" else -1
        change, clear = self.own(self.change)[self.judged], _CLEAR * self.own_se[self.judged]
        rises, falls = (change > clear).sum(), (change < -clear).sum()
        most = 2 * rises > (~np.isnan(change)).sum()
        return 1 if most or rises - falls > 2 * np.sqrt(rises + falls) else -1

    @property
    def typical_own_change(self) -> float:
        """The median change of the targets that go the screen's way."""
        own = self.own_change[self.own_change * self.direction > 0]
        return float(np.median(own)) if len(own) else float(self.direction)

    def without(self, targets: set[str], genes: np.ndarray | None = None) -> "Effects":
        """Those of the samples that perturb none of `targets`. No other value enters them."""
        screen = self.screen.subset(self.screen.rows_without(targets))
        columns: np.ndarray | slice = slice(None)
        if genes is not None and len(genes) < len(screen.genes):
            screen, columns = screen.with_genes(genes), genes
        fewer = Effects(screen, self.groups.settings, self.workers)
        # Replicates share their variance and their batch effects, so they are fitted again.
        if self.groups.are_cells or not self.groups.has_controls or self.samples.max(initial=0) < 2:
            rows = self.screen.perturbations.get_indexer(screen.perturbations)
            fewer._estimates = self._estimates.part(rows, columns)
        return fewer

    def arrays(self) -> dict[str, Any]:
        """What took a pass over the samples, to be stored."""
        found = {k: values for k, values in self._estimates._asdict().items() if values is not None}
        chosen = self.groups.settings.model_dump_json(include=set(Comparison.model_fields))
        return {"comparison": chosen, **found}

    @classmethod
    def stored(cls, screen: Screen, path: Path, workers: int = 1) -> "Effects":
        with np.load(path) as file:
            effects = cls(screen, Comparison.model_validate_json(str(file["comparison"])), workers)
            effects._estimates = Estimates(**{k: file[k] for k in Estimates._fields if k in file})
        return effects


def _medians(values: np.ndarray) -> np.ndarray:
    """Of each column's values present, or 0."""
    missing, medians = np.isnan(values), np.zeros(values.shape[1], values.dtype)
    if (present := ~missing.all(axis=0)).any():
        median = np.nanmedian if missing.any() else np.median
        medians[present] = median(values[:, present], axis=0, overwrite_input=True)
    return medians


def _median_and_spread(changes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    median = _medians(changes)
    distances = np.abs(changes - median)
    mad = _MAD_TO_SD * _medians(distances)
    # A gene that mostly does not move has a MAD of 0. It gets at least a typical gene's spread.
    spread = np.where(mad > 0, mad, _MEAN_TO_SD * column_means(distances))
    least = np.median(spread[spread > 0]) if spread.any() else 1.0
    spread = np.where(mad > 0, spread, np.maximum(spread, least))
    counts = (~np.isnan(changes)).sum(axis=0)
    if (few := counts < _ENOUGH_VALUES).any():
        shrunk = moderated(spread**2, _MAD_EFFICIENCY * np.maximum(counts - 1, 1))[0]
        spread[few] = np.sqrt(shrunk[few])
    return median, spread
