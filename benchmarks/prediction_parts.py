"""What each further feature of the ensemble earns, and `similarity` at the size of a genome."""

from unittest.mock import patch

import anndata
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from anchorscreen import fit, predict, read, validate
from anchorscreen.methods.stacking import features
from benchmarks.measure import PUBLIC, header, row, watched
from benchmarks.prediction import REAL, leading

FURTHER = ["usual change", "expected z", "reverse effect", "relatedness"]


def ablation():
    header("average precision without", *REAL)
    whole = features.further_features
    for dropped in ["", *FURTHER]:

        def fewer(*given, dropped=dropped):
            return {name: values for name, values in whole(*given).items() if name != dropped}

        with patch.object(features, "further_features", fewer):
            runs = [leading(p, methods="ensemble", subsamples=0, **s) for p, s in REAL.values()]
        row(dropped or "nothing", *(run["average_precision"].item() for run in runs))


def coefficients_as_source(folder):
    """`similarity` with each fold's own anchor or ICP coefficients as a network of knowledge."""
    screens = {name: [REAL[name]] for name in ("1484 deletions", "RENGE")}
    screens["5 yeast blocks"] = [(path, {}) for path in sorted(PUBLIC.glob("yeast/blocks/*"))[:5]]
    header("similarity's average precision", "as it is", "with anchor's", "with ICP's")
    for title, runs in screens.items():
        found = [_with_coefficients(folder, path, settings) for path, settings in runs]
        row(title, *np.mean(found, axis=0))


def _with_coefficients(folder, path, settings):
    adata, given = read(path), settings.get("knowledge", [])
    run = validate(adata, methods="response_prior", truth=settings.get("truth"), progress=False)
    true = next(iter(run.truth.values())).set_index(["cause", "response"]).index
    precisions = []
    for method in (None, "anchor", "icp"):
        if method == "icp" and "control" not in set(adata.obs["perturbation"]):
            precisions.append(np.nan)
            continue
        parts = []
        for _, held_out in run.folds.groupby("fold")["perturbation"]:
            training, knowledge = adata[~adata.obs["perturbation"].isin(held_out)].copy(), [*given]
            if method and len(edges := fit(training, method)):
                edges[["cause", "response", "score"]].to_csv(folder / "edges.csv", index=False)
                knowledge.append({"path": folder / "edges.csv", "kind": "network"})
            found = predict(training, held_out, "similarity", knowledge=knowledge)
            parts.append(found.to_df("score").stack())
        scores = pd.concat(parts)
        scores = scores[scores.index.get_level_values(0) != scores.index.get_level_values(1)]
        precisions.append(average_precision_score(scores.index.isin(true), scores))
    return precisions


def genome_scale(folder, seed, targets=10_000, genes=8000, sets=5000):
    """Simulated: each of 11,000 genes is in 30 random sets, the first of which sets its profile."""
    rng, names = np.random.default_rng(seed), np.array([f"g{k}" for k in range(targets + 1000)])
    members = np.c_[rng.integers(500, size=len(names)), rng.integers(500, sets, (len(names), 29))]
    table = pd.DataFrame({"gene": names.repeat(30), "term": [f"s{k}" for k in members.ravel()]})
    table.to_csv(folder / "sets.csv", index=False)
    profiles = rng.standard_normal((500, genes), dtype=np.float32)
    values = profiles[members[:targets, 0]] + rng.standard_normal((targets, genes), np.float32)
    obs = pd.DataFrame({"perturbation": names[:targets]}, names[:targets])
    adata = anndata.AnnData(values, obs, pd.DataFrame(index=names[:genes]))
    with watched() as used:
        given = {"knowledge": folder / "sets.csv", "relative": True, "n_jobs": 2}
        found = predict(adata, names[targets:], "similarity", **given)
    correlation = np.corrcoef(found.X.ravel(), profiles[members[targets:, 0]].ravel())[0, 1]
    header("simulated targets × genes", "seconds", "GB", "correlation with the true profiles")
    row(f"{targets:,} × {genes:,}", used.seconds, used.gb, correlation)


def main(folder, seed):
    genome_scale(folder, seed)
    print()
    ablation()
    print()
    coefficients_as_source(folder)
