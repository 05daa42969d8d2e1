"""A labelled screen, as the methods and the validation see it."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.errors import InputError, nearest
from anchorscreen.io.conventions import ALSO_NAMES, JOIN, LIST_MARK, OBSERVATIONAL
from anchorscreen.io.raw import Matrix, dense, row_blocks, stacked, take_rows
from anchorscreen.io.store import IN_MEMORY_BYTES, read_h5ad, read_relative

POOLED = "pooled"


@dataclass(frozen=True)
class Screen:
    matrix: Matrix
    obs: pd.DataFrame
    var: pd.DataFrame
    # Effects to take off the values: a design with a row for each sample, and its coefficients.
    adjustment: tuple[np.ndarray, np.ndarray] | None = None
    pooled: bool = False
    relative: bool = False  # the values are changes from the controls already
    padj: np.ndarray | None = None  # the adjusted p-values that came with them
    # For a subset: its parent and its rows there, so that the labels need not be read again.
    _origin: "tuple[Screen, np.ndarray] | None" = field(default=None, init=False, repr=False)
    _columns: dict[str, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def open(cls, path: Path, most_held: int = IN_MEMORY_BYTES) -> "Screen":
        matrix, obs, var = read_h5ad(path, most_held)
        return cls(matrix, obs, var, None, "pooled_cells" in obs, *read_relative(path))

    @property
    def genes(self) -> pd.Index:
        return self.var.index

    @cached_property
    def is_control(self) -> np.ndarray:
        if self._origin:
            return self._origin[0].is_control[self._origin[1]]
        return (self.obs["environment"] == OBSERVATIONAL).to_numpy()

    @cached_property
    def _factorised(self) -> tuple[np.ndarray, pd.Index]:
        if self._origin:
            parent, rows = self._origin
            codes = np.searchsorted(self._places, parent.codes[rows])
            return np.where(self.is_control, -1, codes), parent.perturbations[self._places]
        labels = self.obs["perturbation"].astype(object).mask(self.is_control)
        return pd.factorize(labels, sort=True)

    @cached_property
    def _places(self) -> np.ndarray:
        """Of a subset's perturbations among its parent's."""
        assert self._origin
        return np.flatnonzero(np.bincount(self._origin[0].codes[self._origin[1]] + 1)[1:])

    @property
    def codes(self) -> np.ndarray:
        """Each sample's place in `perturbations`, or -1 for a control."""
        return self._factorised[0]

    @property
    def perturbations(self) -> pd.Index:
        return self._factorised[1]

    @cached_property
    def target_lists(self) -> list[list[str]]:
        """The targets of each perturbation."""
        if self._origin:
            return [self._origin[0].target_lists[k] for k in self._places.tolist()]
        genes = self.genes
        return [[n] if JOIN not in n or n in genes else n.split(JOIN) for n in self.perturbations]

    @cached_property
    def targets(self) -> list[str]:
        """Everything that is perturbed, alone or in a combination, measured or not."""
        return sorted({name for names in self.target_lists for name in names})

    @cached_property
    def sole_gene(self) -> np.ndarray:
        """For each perturbation, its gene if it has one target and that is measured, or else -1."""
        return self.genes.get_indexer(self.perturbations)

    @cached_property
    def is_single(self) -> np.ndarray:
        """Whether each perturbation has one target."""
        return np.array([len(names) == 1 for names in self.target_lists], dtype=bool)

    def typical(self, values: np.ndarray) -> float:
        """The median of the perturbations' values above 0. Combinations count only where there is
        nothing else, since guide calls hold many that have a stray cell or two."""
        chosen = values[(values > 0) & (self.is_single | ~self.is_single[values > 0].any())]
        return float(np.median(chosen)) if len(chosen) else 0.0

    @cached_property
    def names(self) -> pd.Index:
        """The genes, and then the targets that are not measured."""
        targets = pd.Index(self.targets, dtype=object)
        return self.genes.append(targets[~targets.isin(self.genes)])

    @cached_property
    def causes(self) -> np.ndarray:
        """The places in `names` of the targets that are perturbed on their own, rising."""
        return np.sort(self.names.get_indexer(self.perturbations[self.is_single]))

    @property
    def measured_causes(self) -> np.ndarray:
        return self.causes[self.causes < len(self.genes)]

    @cached_property
    def own_genes(self) -> scipy.sparse.csr_matrix:
        """Perturbations, and last the controls, by genes: whether the gene is a target."""
        pairs = [(k, name) for k, names in enumerate(self.target_lists) for name in names]
        rows = np.array([k for k, _ in pairs], dtype=int)
        columns = self.genes.get_indexer([name for _, name in pairs])
        found = columns >= 0
        shape = (len(self.perturbations) + 1, len(self.genes))
        return scipy.sparse.csr_matrix((found[found], (rows[found], columns[found])), shape)

    @cached_property
    def hits(self) -> scipy.sparse.csr_matrix:
        """Samples by genes: whether the sample perturbs the gene."""
        if self._origin:
            return self._origin[0].hits[self._origin[1]]
        return self.own_genes[self.codes]

    def rows_without(self, targets: set[str]) -> np.ndarray:
        """The samples in which none of `targets` is perturbed, even in a combination.

        A target that is not understood, such as `MYC_enh`, counts as perturbing all that it names.
        """
        words = ([*names, *re.split(r"[\s_:/]", " ".join(names))] for names in self.target_lists)
        clear = np.array([*map(targets.isdisjoint, words), True])[self.codes]
        if ALSO_NAMES in self.obs:
            codes, lists = pd.factorize(self.obs[ALSO_NAMES])
            named = (text.split(LIST_MARK) for text in lists)
            clear &= np.array([*map(targets.isdisjoint, named), True])[codes]
        return np.flatnonzero(clear)

    def take(self, rows: np.ndarray) -> np.ndarray:
        values = dense(take_rows(self.matrix, rows))
        if self.adjustment is None:
            return values
        return values - self.adjustment[0][rows] @ self.adjustment[1]

    def by_gene(self, rows: np.ndarray) -> scipy.sparse.csc_matrix:
        """Some samples as they are stored, with only their values other than 0."""
        blocks = row_blocks(_Rows(self.matrix, rows)) or [slice(0)]
        matrix = stacked([_sparse(take_rows(self.matrix, rows[span])) for span in blocks]).tocsc()
        matrix.eliminate_zeros()
        return matrix if matrix.dtype == np.float32 else matrix.astype(np.float64, copy=False)

    def subset(self, rows: np.ndarray) -> "Screen":
        """Some samples as a screen of their own, which can see nothing of the others."""
        adjustment = self.adjustment and (self.adjustment[0][rows], self.adjustment[1])
        matrix, padj = _Rows(self.matrix, rows), None if self.padj is None else self.padj[rows]
        obs = self.obs.take(rows)
        part = replace(self, matrix=matrix, obs=obs, adjustment=adjustment, padj=padj)
        object.__setattr__(part, "_origin", (self, rows))
        return part

    def with_genes(self, genes: np.ndarray) -> "Screen":
        adjustment = self.adjustment and (self.adjustment[0], self.adjustment[1][:, genes])
        matrix = _Columns(self.matrix, genes)
        var, padj = self.var.iloc[genes], None if self.padj is None else self.padj[:, genes]
        return replace(self, matrix=matrix, var=var, adjustment=adjustment, padj=padj)

    def column(self, name: str) -> pd.Series:
        """A column of `obs` with no gaps. `pooled` is the environment."""
        name = "environment" if name == POOLED else name
        if name not in self.obs:
            choices = nearest(name, [POOLED, *self.obs.columns])
            advice = f"To keep it in pseudobulk, list it in `pool_by`. {choices}"
            raise InputError(
                f"the samples have no column {name!r}. {advice if self.pooled else choices}"
            )
        if self.obs[name].isna().any():
            raise InputError(
                f"the column {name!r} is empty for {self.obs[name].isna().sum()} of the samples."
            )
        return self.obs[name]

    def column_codes(self, name: str) -> np.ndarray:
        """The levels of `column`, numbered from 0 in the order in which they come."""
        if name not in self._columns:
            origin = self._origin
            values = origin[0].column_codes(name)[origin[1]] if origin else self.column(name)
            self._columns[name] = pd.factorize(values)[0]
        return self._columns[name]

    def group_means(self, groups: np.ndarray, count: int) -> np.ndarray:
        """The mean of the values present in each group. Samples of group -1 are passed over."""
        totals, sizes = np.zeros((2, count, len(self.genes)))
        for span in row_blocks(self.matrix):
            rows = span.start + np.flatnonzero(groups[span] >= 0)
            if len(rows) == 0:
                continue
            values = self.take(np.arange(span.start, span.stop))
            present, codes = np.unique(groups[rows], return_inverse=True)
            entries = (np.ones(len(rows)), (codes, rows - span.start))
            members = scipy.sparse.csr_matrix(entries, (len(present), len(values)))
            sums = members @ values
            sizes[present] += np.bincount(codes)[:, None]
            if np.isnan(sums).any():
                sizes[present] -= members @ np.isnan(values)
                sums = members @ np.nan_to_num(values)
            totals[present] += sums
        sizes[sizes == 0] = np.nan
        totals /= sizes
        return totals


@dataclass(frozen=True)
class _Rows:
    matrix: Matrix
    rows: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.matrix.shape[1]

    def __getitem__(self, index: slice | np.ndarray) -> Matrix:
        return take_rows(self.matrix, self.rows[index])


@dataclass(frozen=True)
class _Columns:
    matrix: Matrix
    columns: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape[0], len(self.columns)

    def __getitem__(self, index: slice | np.ndarray) -> Matrix:
        return self.matrix[index][:, self.columns]


def _sparse(block: Matrix) -> scipy.sparse.csr_matrix:
    if scipy.sparse.issparse(block):
        return block
    # Several times faster than scipy's own conversion, which goes through coordinates.
    stored = block != 0
    genes = np.broadcast_to(np.arange(block.shape[1], dtype=np.int32), block.shape)
    starts = np.concatenate([[0], np.cumsum(stored.sum(axis=1))])
    return scipy.sparse.csr_matrix((block[stored], genes[stored], starts), block.shape)


def design_matrix(columns: list[pd.Series]) -> np.ndarray:
    """Numbers as they are, and one indicator for each level of anything else."""
    parts = []
    for column in columns:
        if column.dtype.kind in "iuf":
            parts.append(column.to_numpy(dtype=np.float64)[:, None])
        else:
            codes, levels = pd.factorize(column)
            parts.append(codes[:, None] == np.arange(len(levels)))
    return np.hstack(parts, dtype=np.float64)
