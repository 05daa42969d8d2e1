"""What a pass over the samples yields."""

from typing import NamedTuple

import numpy as np


class Controls(NamedTuple):
    """For each gene, with the differences between batches taken out."""

    sizes: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray

    @classmethod
    def of_batches(cls, moments: np.ndarray) -> "Controls":
        """From the size, mean, sum of squares about it, lowest and highest, batches by genes."""
        sizes, means, squares, lowest, highest = moments
        total, freedom = sizes.sum(axis=0), np.maximum(sizes - 1, 0).sum(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = np.nansum(means * (sizes / total), axis=0) + np.where(total > 0, 0, np.nan)
            if len(sizes) > 1:
                # A control is nearer to its batch's mean than a new sample would be.
                widened = np.sqrt((sizes + 1) / np.where(sizes > 1, sizes - 1, np.nan))
                lowest, highest = (mean + (end - means) * widened for end in (lowest, highest))
        lowest, highest = np.fmin.reduce(lowest), np.fmax.reduce(highest)
        deviation = np.sqrt(np.nansum(squares, axis=0) / np.maximum(freedom, 1))
        return cls(total, mean, deviation * (highest > lowest), lowest, highest)


class Estimates(NamedTuple):
    controls: np.ndarray  # the rows of `Controls`
    variance: np.ndarray  # of one sample, for each gene
    freedom: np.ndarray  # that variance's degrees of freedom
    silent: np.ndarray  # further ones, of groups in which the gene does not vary
    # The rest are perturbations by genes.
    difference: np.ndarray  # from the controls, or the mean itself where a gene has none
    relative_se: np.ndarray | None = None  # for a t test: in standard deviations of one sample
    se: np.ndarray | None = None  # for a rank test
    pvalue: np.ndarray | None = None

    def part(self, rows: np.ndarray, columns: np.ndarray | slice) -> "Estimates":
        by_pair = (None if values is None else values[rows][:, columns] for values in self[5:])
        return Estimates(
            self.controls[:, columns],
            self.variance[columns],
            self.freedom[columns],
            self.silent[columns],
            self.difference[rows][:, columns],
            *by_pair,
        )
