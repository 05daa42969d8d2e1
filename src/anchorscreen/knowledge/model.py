"""A cause's whole profile, from the training perturbations that resemble it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects, column_means
from anchorscreen.knowledge.kernel import (
    WEIGHED_CAUSES,
    Kernel,
    Vectors,
    leading_components,
    unit_rows,
)
from anchorscreen.knowledge.library import Knowledge, rows_of
from anchorscreen.knowledge.regression import ScatteredPairs, Smoother, product
from anchorscreen.knowledge.sizes import comparable, damped, is_scattered, strong_effect
from anchorscreen.spans import spread_out

CONNECTEDNESS, COEXPRESSION = "connectedness", "co-expression"
_COEXPRESSED_VALUES, _COEXPRESSED_SAMPLES = 4_000_000, 1000  # whichever allows more samples
# How responses borrow in a scattered table: the variance that they share through knowledge,
# through their training data and all alike, and the factors that carry it. Chosen on splits of
# PerturbQA's training targets.
_BY_KNOWLEDGE, _BY_DATA, _ALL_ALIKE = 0.09, 0.06, 0.04
_KNOWLEDGE_FACTORS, _DATA_FACTORS = 150, 30
_MEAN_PAIRS = 5  # of the whole table's mean, added to each response's few pairs


class Predicted(NamedTuple):
    """Causes by genes."""

    size: np.ndarray  # of log(1 + (z / a strong effect's z)²)
    change: np.ndarray
    sd: np.ndarray  # of the measured change around `change`


class SimilarityModel:
    """`effects` are the training perturbations', and `samples` give the co-expression."""

    def __init__(
        self, effects: Effects, samples: Screen, knowledge: Knowledge, workers: int = 1
    ) -> None:
        self.knowledge, self._workers, self._genes = knowledge, workers, samples.genes
        rows = effects.of_causes[effects.is_trans[effects.of_causes].any(axis=1)]
        self.causes = effects.screen.perturbations[rows]
        self._coexpression = unit_rows(np.nan_to_num(_coexpressed_values(samples)).T)
        # Genes with many partners and terms tend to do more, whichever those are.
        counts = knowledge.connections(self.causes)
        self._usual_counts = column_means(counts)
        variance = column_means((counts - self._usual_counts) ** 2)
        self._count_scale = np.where(variance > 1e-6, np.sqrt(variance * len(variance)), np.inf)
        self.sources = self.vectors(self.causes)

        self.spread, z = comparable(effects, rows)
        signed = damped(z)
        tables = [signed**2, (effects.trans[rows] / self.spread).astype(np.float32)]
        self._scattered = is_scattered(z)
        self._means = [_means(table, _MEAN_PAIRS * self._scattered) for table in tables]
        strength = column_means(tables[0].T)
        self._transfer = _Transfer(knowledge, self.causes, self._genes)
        self._tables = self._transfer.learn(
            [t - m for t, m in zip(tables, self._means, strict=True)]
        )

        some = spread_out(np.arange(len(rows)), WEIGHED_CAUSES)
        centred = np.nan_to_num(signed[some] - column_means(signed).astype(np.float32))
        self.kernel = Kernel.learn([vectors[some] for vectors in self.sources], centred)
        self.smoother = Smoother(self.kernel, self.sources, strength, workers)

    def vectors(self, genes: pd.Index) -> list[Vectors]:
        """For each of `source_names`."""
        counts = (self.knowledge.connections(genes) - self._usual_counts) / self._count_scale
        own = rows_of(self._coexpression, self._genes.get_indexer(genes))
        return [*self.knowledge.vectors(genes), *[counts.astype(np.float32)] * self._counted, own]

    @property
    def _counted(self) -> bool:
        return len(self._usual_counts) > 0

    @property
    def source_names(self) -> list[str]:
        given = [source.name for source in self.knowledge.sources]
        return [*given, *[CONNECTEDNESS] * self._counted, COEXPRESSION]

    @property
    def deviations(self) -> np.ndarray:
        """What each training cause did beyond the mean, in units of each gene's spread."""
        return self._tables[1]

    def predict(self, causes: pd.Index) -> Predicted:
        vectors = self.vectors(causes)
        weights, variance = self.smoother.weights(vectors)
        if self._scattered:
            covariance = self.kernel.between(vectors, self.sources, self._workers) * self._boost
            parts = [
                (one.predict(covariance) + other.predict(covariance)) / 2
                for one, other in self._pairs
            ]
        else:
            parts = [product(weights, table, self._workers) for table in self._filled]
        layers = zip(self._means, self._transfer.predict(causes), parts, strict=True)
        size, change = (mean + transferred + part for mean, transferred, part in layers)
        sd = np.sqrt(variance[:, None] * self._errors[0] + self._errors[1] * parts[1] ** 2)
        return Predicted(size, change * self.spread, sd * self.spread)

    @cached_property
    def _filled(self) -> list[np.ndarray]:
        return [self.smoother.filled(table) for table in self._tables]

    @cached_property
    def _errors(self) -> tuple[np.ndarray, float]:
        return self.smoother.errors(self.deviations)

    @cached_property
    def _boost(self) -> float:
        """The kernel was learnt with zeros in the gaps, which dilute it. It is restored up to a
        mean variance of 1, so that useless sources stay small."""
        measured = 1 - np.isnan(self.deviations).mean()
        return float(1 / max(self.kernel.diagonal(self.sources).mean(), measured))

    @cached_property
    def _pairs(self) -> list[list[ScatteredPairs]]:
        """For the sizes and the changes, a fit without the responses' own data and one with them.

        The second alone would trust a response's few pairs twice, so the two are averaged.
        """
        covariance = self.kernel.between(self.sources, self.sources, self._workers) * self._boost
        alike = np.ones((len(self._genes), 1), dtype=np.float32)
        vectors = [scipy.sparse.csr_array(v) for v in self.knowledge.vectors(self._genes)]
        known = alike[:, :0]
        if vectors:
            scaled = [v * w**0.5 for v, w in zip(vectors, self.kernel.weights, strict=False)]
            known = leading_components(
                unit_rows(scipy.sparse.hstack(scaled, "csr")), _KNOWLEDGE_FACTORS
            )
            known *= (_BY_KNOWLEDGE / (np.square(known).sum(axis=1).mean() or 1)) ** 0.5
        smoothed = covariance @ np.nan_to_num(self.deviations)
        by_data = unit_rows(leading_components((smoothed - smoothed.mean(axis=0)).T, _DATA_FACTORS))
        # A strong cause moves all its responses, but not all one way.
        bases = [np.hstack([known, alike * variance**0.5]) for variance in (_ALL_ALIKE, 0)]
        return [
            [
                ScatteredPairs(covariance, table, r)
                for r in (base, np.hstack([base, by_data * _BY_DATA**0.5]))
            ]
            for table, base in zip(self._tables, bases, strict=True)
        ]


class _Transfer:
    """What the same perturbation did in other screens, as a linear term of the size and change."""

    def __init__(self, knowledge: Knowledge, causes: pd.Index, genes: pd.Index) -> None:
        self._knowledge, self._genes, self._causes = knowledge, genes, causes
        self._strong = [strong_effect(z) for z in knowledge.same_pairs(causes, genes)]
        self._centres = [[column_means(term) for term in terms] for terms in self._terms(causes)]
        self._slopes: list[np.ndarray] = []

    def _terms(self, causes: pd.Index) -> list[list[np.ndarray]]:
        sizes, changes = [], []
        found = self._knowledge.same_pairs(causes, self._genes)
        for z, strong in zip(found, self._strong, strict=True):
            size = damped(z, strong) ** 2
            strength = np.where(np.isnan(z).all(axis=1), np.nan, column_means(size.T))
            sizes += [size, np.broadcast_to(strength[:, None], z.shape)]
            changes.append(z / strong)
        return [sizes, changes]

    def _centred(self, causes: pd.Index) -> list[np.ndarray]:
        return [
            np.nan_to_num([t - c for t, c in zip(terms, centres, strict=True)]).astype(np.float32)
            for terms, centres in zip(self._terms(causes), self._centres, strict=True)
        ]

    def learn(self, tables: list[np.ndarray]) -> list[np.ndarray]:
        """What is left of the tables."""
        for table, terms in zip(tables, self._centred(self._causes), strict=True):
            known = terms[:, ~np.isnan(table)] if len(terms) else np.zeros((0, 0))
            products = known @ table[~np.isnan(table)] if len(terms) else np.zeros(0)
            self._slopes.append(np.linalg.pinv(known @ known.T) @ products)
        return [t - part for t, part in zip(tables, self.predict(self._causes), strict=True)]

    def predict(self, causes: pd.Index) -> list[np.ndarray]:
        pairs = zip(self._slopes, self._centred(causes), strict=True)
        return [np.tensordot(slopes, terms, 1).astype(np.float32) for slopes, terms in pairs]


def _means(table: np.ndarray, added: int) -> np.ndarray:
    totals, counts = np.nansum(table, axis=0, dtype=float), (~np.isnan(table)).sum(axis=0)
    overall = totals.sum() / max(counts.sum(), 1)
    return ((totals + added * overall) / np.maximum(counts + added, 1)).astype(np.float32)


def _coexpressed_values(samples: Screen) -> np.ndarray:
    """Some samples by genes, centred, with NaN where the sample perturbs the gene."""
    most = max(_COEXPRESSED_VALUES // len(samples.genes), _COEXPRESSED_SAMPLES)
    rows = spread_out(np.arange(len(samples.obs)), most)
    values = np.where(samples.hits[rows].toarray(), np.nan, samples.take(rows))
    varies = np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf)
    return (values - column_means(values)) * varies
