"""Nothing of a held-out sample reaches the scores of its fold."""

import numpy as np
import pandas as pd
import pytest
from helpers import make_screen

from anchorscreen import simulate, validate


def screen_and_settings(kind, rng):
    if kind == "bulk":
        return simulate(genes=130, controls=24, targets=100, seed=11), {"truth": ["sie", "zscore"]}
    adata = simulate("cells", genes=120, controls=300, targets=60, replicates=20, seed=3)
    adata.X = np.where(rng.random(adata.shape) < 0.02, np.nan, adata.X.toarray())
    adata.obs["batch"] = rng.choice(["a", "b"], adata.n_obs)
    return adata, {"unit": "pseudobulk", "covariates": "batch", "max_genes": 90}


@pytest.mark.parametrize("kind", ["bulk", "filtered cells"])
def test_noise_in_a_held_out_fold_moves_none_of_its_scores(kind):
    rng = np.random.default_rng(0)
    adata, settings = screen_and_settings(kind, rng)
    clean = validate(adata, subsamples=4, progress=False, **settings)
    rows = adata.obs["perturbation"].isin(clean.folds.query("fold == 2")["perturbation"]).to_numpy()
    adata.X[rows] = rng.normal(0, 5, (rows.sum(), adata.n_vars))
    noisy = validate(adata, subsamples=4, progress=False, **settings)
    assert "ensemble" in clean.scores
    for method, before in clean.scores.items():
        after = noisy.scores[method]
        assert not before.equals(after)
        own = [table.query("fold == 2").reset_index(drop=True) for table in (before, after)]
        pd.testing.assert_frame_equal(*own, check_exact=True)


@pytest.mark.parametrize("subsamples", [0, 2])
def test_a_screen_with_one_query_gene_in_every_mutant(subsamples):
    values = np.random.default_rng(0).normal(size=(15, 6))
    adata = make_screen(values, ["control"] * 12 + ["g0", "g0+g1", "g0+g2"])
    results = validate(adata, methods="ensemble", subsamples=subsamples, progress=False)
    assert list(results.scores["ensemble"]["cause"]) == ["g0"] * 5
