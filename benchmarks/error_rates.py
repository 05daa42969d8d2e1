"""The error rates of edges.tsv and of SequentialICP, on simulated models with known graphs."""

import anndata
import numpy as np
import pandas as pd

from anchorscreen import SequentialICP, validate
from benchmarks.measure import header, row

GENES, TARGETS, CONTROLS, REPLICATES, MODELS = 40, 12, 400, 50, 10
FDR, FREQUENCY = 0.1, 0.9


def screen(rng, confounding):
    """A random DAG with a parent for each gene on average, and knockdowns that shift a gene."""
    sizes = rng.uniform(0.4, 0.9, (GENES, GENES)) * rng.choice([-1, 1], (GENES, GENES))
    weights = np.triu(sizes * (rng.random((GENES, GENES)) < 2 / GENES), 1)
    genes = np.array([f"g{k}" for k in range(GENES)])
    labels = np.repeat(
        ["control", *rng.choice(genes, TARGETS, replace=False)], [CONTROLS, *[REPLICATES] * TARGETS]
    )
    noise = rng.normal(size=(len(labels), GENES)) - 6 * (labels[:, None] == genes)
    noise += confounding * rng.normal(size=(len(labels), 2)) @ rng.normal(size=(2, GENES))
    values = noise @ np.linalg.inv(np.eye(GENES) - weights)
    obs = pd.DataFrame({"perturbation": labels}, index=np.arange(len(labels)).astype(str))
    return anndata.AnnData(values, obs, pd.DataFrame(index=genes)), weights


def judged_edges(rng, confounding):
    adata, weights = screen(rng, confounding)
    edges = validate(
        adata, methods=["lasso", "icp", "hidden_icp"], lasso={"max_predictors": 2}, subsamples=40,
        folds=2, truth="zscore", normalize="none", progress=False,
    ).edges  # fmt: skip
    cause, response = (edges[key].str[1:].astype(int) for key in ("cause", "response"))
    return edges.assign(
        effect=weights[cause, response], linked=(weights + weights.T)[cause, response] != 0
    )


def sequential(rng, noise, n=200):
    """x0 → y → x1, with two changes of regime at random times."""
    regime = np.searchsorted(np.sort(rng.uniform(0.15, 0.85, 2)), np.arange(n) / n)
    cause = rng.normal(size=n) * np.array([1, 2, 1])[regime] + np.array([0, 2, -1])[regime]
    y = cause + noise(n)
    child = y + rng.normal(size=n) + np.array([0, -2, 2])[regime]
    model = SequentialICP(resamples=199, random_state=rng)
    model.fit(np.column_stack([cause, child, rng.normal(size=n)]), y)
    return model.set_pvalues_[1] <= 0.05, model.pvalues_[0] <= 0.05, min(model.pvalues_[1:]) <= 0.05


def main(_, seed):
    rng = np.random.default_rng(seed)
    header(
        "hidden factors", "method", f"pairs at q ≤ {FDR}", "false", "their intervals that cover",
        f"pairs at frequency ≥ {FREQUENCY}", "no direct cause", "no neighbour", "bound",
    )  # fmt: skip
    for confounding in 0, 0.7:
        edges = pd.concat([judged_edges(rng, confounding).assign(model=k) for k in range(MODELS)])
        for method, own in edges.groupby("method"):
            found, stable = own[own["qvalue"] <= FDR], own[own["frequency"] >= FREQUENCY]
            covered = (found["low"] <= found["effect"]) & (found["effect"] <= found["high"])
            bound = stable.groupby(["model", "response"], observed=True)["false_bound"].max().sum()
            row(
                "two" if confounding else "none", method, len(found), (found["effect"] == 0).sum(),
                covered.sum(), len(stable), (stable["effect"] == 0).sum(),
                (~stable["linked"]).sum(), bound,
            )  # fmt: skip
    print()
    header("SequentialICP's noise", "true set rejected", "cause found", "false cause found")
    for title, noise in ("normal", rng.standard_normal), ("t₃", lambda n: rng.standard_t(3, n)):
        row(title, *np.mean([sequential(rng, noise) for _ in range(1000)], axis=0))
