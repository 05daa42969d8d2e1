"""A matrix written in blocks is ordinary h5ad, and gives the same results from disk."""

import anndata
import numpy as np
import pytest
import scipy.sparse
from helpers import random_screen

from anchorscreen.data.folds import assign_folds
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.io import raw, store
from anchorscreen.methods import anchor
from anchorscreen.methods.anchor import AnchorOptions
from anchorscreen.methods.shared.training import Training
from anchorscreen.validation.folds import Fold
from anchorscreen.validation.truth import find_truth


@pytest.mark.parametrize("kind", [np.asarray, scipy.sparse.csr_matrix])
def test_a_screen_left_on_disk_equals_one_in_memory(kind, tmp_path, monkeypatch):
    adata = random_screen(controls=50, replicates=9)
    adata = adata[np.random.default_rng(0).permutation(adata.n_obs)].copy()
    adata.X[np.abs(adata.X) < 2] = 0
    blocks = [kind(adata.X[start : start + 70]) for start in range(0, adata.n_obs, 70)]
    store.write_h5ad(tmp_path / "a.h5ad", blocks, adata.obs, adata.var, {})
    np.testing.assert_array_equal(anndata.read_h5ad(tmp_path / "a.h5ad").to_df(), adata.X)

    monkeypatch.setattr(raw, "_BLOCK_ENTRIES", 900)
    results = []
    for screen in (Screen(adata.X, adata.obs, adata.var), Screen.open(tmp_path / "a.h5ad", 0)):
        fold = Fold(screen, assign_folds(screen.targets, 3, 0), 1, max_genes=25)
        edges = anchor.select(Training(fold.training), AnchorOptions())
        results.append([*edges[:4], *find_truth(Effects(screen), "differential")])
    assert not isinstance(screen.matrix, np.ndarray | scipy.sparse.csr_matrix)
    for ours, expected in zip(*results, strict=True):
        np.testing.assert_array_equal(ours, expected)
