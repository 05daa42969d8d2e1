"""Lava at the width of a genome-wide association study, on simulated population structure."""

import time

import numpy as np

from anchorscreen import Lava
from anchorscreen.spans import spans
from benchmarks.measure import header, peak_gb, row

POPULATIONS, FST, CAUSAL = 10, 0.1, 10  # Fst is that between continents
NO_DENSE_PART = 1e9  # a ridge that makes Lava the lasso


def structured_genotypes(X, seed):
    """Fill X by the model of Balding and Nichols 1995. Returns a trait and its causal variants.

    The trait also differs between the populations, for reasons that are not genetic.
    """
    rng = np.random.default_rng(seed)
    population = rng.integers(POPULATIONS, size=len(X))
    for part in spans(X.shape[1], 10_000):
        ancestral = rng.uniform(0.2, 0.8, part.stop - part.start)
        shape, weight = (POPULATIONS, len(ancestral)), (1 - FST) / FST
        frequency = rng.beta(ancestral * weight, (1 - ancestral) * weight, shape).astype("f4")
        draws = rng.random((2, len(X), len(ancestral)), np.float32) < frequency[population]
        X[:, part] = draws.sum(axis=0, dtype=np.int8)
    causal = rng.choice(X.shape[1], CAUSAL, replace=False)
    environment = 4 * rng.normal(size=POPULATIONS)[population]
    return 0.6 * X[:, causal].sum(axis=1) + environment + rng.normal(size=len(X)), causal


def main(folder, seed):
    X = np.lib.format.open_memmap(folder / "genotypes.npy", "w+", np.int8, (1000, 10**6))
    y, causal = structured_genotypes(X, seed)
    Lava().fit(X[:, :2000], y)
    header(
        "1000 × 10⁶, int8", "α", "seconds", "GB", "selected", f"of {CAUSAL} causal in the top 20"
    )
    for title, ridge, alpha in ("Lava", "auto", 0.1), ("lasso", NO_DENSE_PART, 0.1):
        model, start = Lava(alpha, ridge), time.process_time()
        gb = peak_gb(lambda model=model: model.fit(X, y))
        top = np.argsort(-np.abs(model.coef_))[: min(20, np.count_nonzero(model.coef_))]
        found = np.isin(causal, top).sum()
        row(title, alpha, time.process_time() - start, gb, np.count_nonzero(model.coef_), found)
