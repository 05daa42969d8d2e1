"""Simulated screens with known effects.

Genes form a sparse network with hubs, under hidden factors that each load on many genes. A
deletion fixes its gene and also disturbs the hidden factors, as slow growth and stress do in real
mutants. The constants are set by the spread, depth, kurtosis and first component of Kemmeren's
data, and by nothing that a method scores.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import anndata
import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.data.dataset import prepare
from anchorscreen.errors import InputError
from anchorscreen.io.conventions import CONTROL
from anchorscreen.io.raw import Raw
from anchorscreen.settings.reading import Reading, Simulation
from anchorscreen.simulation.sem import StructuralEquationModel

SIZES = {
    "demo": {"genes": 300, "controls": 60, "targets": 180, "replicates": 1},
    "yeast": {"genes": 6170, "controls": 160, "targets": 1479, "replicates": 1},
    "cells": {"genes": 8000, "controls": 30_000, "targets": 1000, "replicates": 270},
}
_FACTORS, _PARENTS = 20, 2.0
_CELL_BLOCK = 500
_CELL_NOISE, _UMIS_PER_GENE = 3.0, 0.4


@dataclass
class Network:
    model: StructuralEquationModel
    genes: pd.Index
    targets: np.ndarray
    depths: np.ndarray
    stress: np.ndarray  # each deletion's shift of the hidden factors
    assay_noise: np.ndarray

    @classmethod
    def draw(cls, n_genes: int, n_targets: int, rng: np.random.Generator) -> "Network":
        order = rng.permutation(n_genes)
        child = np.repeat(np.arange(1, n_genes), rng.poisson(_PARENTS, n_genes - 1))
        influence = rng.lognormal(0, 1.5, n_genes)
        reach = np.cumsum(influence)
        parent = np.searchsorted(reach, rng.random(len(child)) * reach[child - 1])
        parent, child = np.unique([parent, child], axis=1)
        weights = rng.choice([-1, 1], len(child)) * np.minimum(
            rng.lognormal(-1.6, 0.7, len(child)), 0.9
        )
        edges = scipy.sparse.coo_array((weights, (order[child], order[parent])), (n_genes, n_genes))

        scale = rng.lognormal(0, 0.35, n_genes)
        loadings = (
            rng.standard_normal((n_genes, _FACTORS))
            * (scale * rng.lognormal(0, 0.3, n_genes))[:, None]
        )
        loadings[:, 0] *= 0.0157
        loadings[:, 1:] *= 0.015 * (rng.random((n_genes, _FACTORS - 1)) < 0.25)
        B = scipy.sparse.block_array(
            [[edges, loadings], [None, scipy.sparse.coo_array((_FACTORS,) * 2)]]
        )
        noise = np.concatenate([0.046 * scale, np.ones(_FACTORS)])

        # Screens are aimed at likely regulators.
        odds = np.empty(n_genes)
        odds[order] = np.sqrt(influence)
        targets = np.sort(rng.choice(n_genes, n_targets, replace=False, p=odds / odds.sum()))
        depths = np.minimum(rng.normal(-2.6, 1.37, n_targets), rng.normal(-0.5, 0.15, n_targets))
        # A barely expressed gene can neither fall far nor vary much.
        spread = np.linalg.norm(loadings[targets], axis=1) + 0.05 * abs(edges).sum(axis=1)[targets]
        depths[np.argsort(-spread)] = np.sort(depths)
        severity = rng.lognormal(0, 0.73, (n_targets, 1))
        stress = 2.2 * severity * rng.laplace(0, 0.5**0.5, (n_targets, _FACTORS))
        model = StructuralEquationModel(B, n_hidden=_FACTORS, noise=noise)
        genes = pd.Index([f"SIM{k + 1:0{len(str(n_genes))}}" for k in range(n_genes)])
        return cls(model, genes, targets, depths, stress, 0.046 * scale)

    @cached_property
    def _total_effects(self) -> np.ndarray:
        return self.model.total_effects(self.targets)

    def expression(
        self, which: np.ndarray, rng: np.random.Generator, noise: float = 1.0
    ) -> np.ndarray:
        """Log2 ratios to the wild type, for samples of target number `which` (-1: control)."""
        n_genes, rows = len(self.genes), np.flatnonzero(which >= 0)
        inputs = rng.standard_normal((len(which), len(self.model.noise))) * (
            noise * self.model.noise
        )
        inputs[rows, n_genes:] += self.stress[which[rows]]
        values = self.model.propagate(inputs)
        genes = self.targets[which[rows]]
        gaps = self.depths[which[rows]] - values[rows, genes]
        values[rows] += gaps[:, None] * self._total_effects[which[rows]]
        return values[:, :n_genes]

    def effects(self) -> pd.DataFrame:
        """What each deletion does through the network, leaving the hidden factors aside."""
        shifts = self.depths[:, None] * self._total_effects[:, : len(self.genes)]
        shifts[np.arange(len(shifts)), self.targets] = 0
        row, response = np.nonzero(np.abs(shifts) > 0.01)
        pairs = {"cause": self.genes[self.targets[row]], "response": self.genes[response]}
        return pd.DataFrame({**pairs, "effect": shifts[row, response]})


@dataclass
class _Counts:
    """Sparse counts, drawn when their rows are asked for, and the same every time."""

    network: Network
    which: np.ndarray
    rates: np.ndarray
    seed: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.which), len(self.rates)

    def __getitem__(self, rows: slice) -> scipy.sparse.csr_matrix:
        first = rows.start - rows.start % _CELL_BLOCK
        blocks = [self._block(start) for start in range(first, rows.stop, _CELL_BLOCK)]
        return scipy.sparse.vstack(blocks, format="csr")[rows.start - first : rows.stop - first]

    def _block(self, start: int) -> scipy.sparse.csr_matrix:
        rng = np.random.default_rng([self.seed, 1, start])
        ratios = self.network.expression(self.which[start : start + _CELL_BLOCK], rng, _CELL_NOISE)
        means = np.exp2(np.minimum(ratios, 8), order="C") * self.rates
        means *= rng.lognormal(0, 0.3, (len(means), 1))
        return scipy.sparse.csr_matrix(rng.poisson(means).astype(np.float32))


def simulate_raw(settings: Simulation) -> tuple[Raw, Network]:
    sizes = {**SIZES[settings.size], **settings.model_dump(exclude_none=True)}
    if settings.targets is None:
        sizes["targets"] = min(sizes["targets"], sizes["genes"])
    if sizes["targets"] > sizes["genes"]:
        raise InputError(f"{sizes['targets']} targets are more than the {sizes['genes']} genes.")
    rng = np.random.default_rng([settings.seed, 0])
    network = Network.draw(sizes["genes"], sizes["targets"], rng)
    which = np.repeat(
        np.arange(-1, sizes["targets"]),
        [sizes["controls"]] + [sizes["replicates"]] * sizes["targets"],
    )
    if settings.size == "cells":
        rng.shuffle(which)
        rates = rng.lognormal(0, 1.3, sizes["genes"])
        matrix: Any = _Counts(network, which, rates * _UMIS_PER_GENE / rates.mean(), settings.seed)
    else:
        matrix = network.expression(which, rng)
        matrix = matrix + rng.standard_normal(matrix.shape) * network.assay_noise
    labels = np.where(which < 0, CONTROL, network.genes[network.targets[which]])
    obs = pd.DataFrame(
        {"perturbation": labels}, index=[f"sample-{k + 1}" for k in range(len(which))]
    )
    notes = [f"format: simulated, size {settings.size}, seed {settings.seed}"]
    return Raw(matrix, obs, pd.DataFrame(index=network.genes), notes, simulated=True), network


def simulate(size: str = "demo", **settings: int) -> anndata.AnnData:
    """A seeded, simulated screen. `uns["effects"]` lists what each deletion does in the network.

    `size` is `demo`, `yeast` or `cells`. `genes`, `controls`, `targets` and `replicates` change
    its shape, and `seed` the draw.
    """
    raw, network = simulate_raw(Simulation.checked({"size": size, **settings}))
    adata = prepare(raw, Reading()).to_anndata()
    adata.uns["effects"] = network.effects()
    return adata
