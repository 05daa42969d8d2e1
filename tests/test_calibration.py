"""Nothing is claimed where there is nothing to find: a small, seeded benchmarks/calibration.py."""

from importlib import import_module

import numpy as np
import pytest
import scipy.stats
from helpers import ROOT, public

from anchorscreen import simulate, validate

QUICK = {"methods": ["correlation", "response_prior"], "subsamples": 0}


@pytest.fixture
def calibration(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return import_module("benchmarks.calibration")


@pytest.mark.slow
def test_the_false_discovery_rate_holds(calibration):
    for name, make in calibration.PLANTED.items():
        seeds = 4 if "cells" in name else 20
        false, found = np.transpose([calibration.discoveries(make, k) for k in range(seeds)])
        assert false.mean() <= 0.05 + 3 * false.std() / seeds**0.5, name
        assert found.mean() >= (0.7 if name.startswith("3 replicates,") else 0.1), name


@pytest.mark.slow
@pytest.mark.parametrize("simulated", [True, False])
def test_empty_screens_give_no_wins(calibration, simulated):
    if not simulated:
        public("screens/tapseq_k562.h5ad")
    makers = [m for name, m in calibration.EMPTY.items() if name.startswith("noise") == simulated]
    wins = [calibration.claims(make, k, **QUICK)[1:] for make in makers for k in range(2)]
    assert np.sum(wins) <= scipy.stats.binom.ppf(0.99, np.size(wins), 0.05)


def test_a_batch_or_a_dominant_gene_is_no_effect(calibration):
    public("screens/tapseq_k562.h5ad")
    settings = {"methods": "response_prior", "progress": False}
    adata, _ = calibration.mislabelled_controls(np.random.default_rng(0))
    assert validate(adata, **settings).summary["n_true"][0] == 0
    assert validate(adata, batch="none", **settings).summary["n_true"][0] > 30
    adata, _ = calibration.mislabelled_controls(np.random.default_rng(0), thinned="HBE1")
    targets = validate(adata, **settings).targets.set_index("perturbation")
    assert targets.loc["HBE1", "worked"]
    assert targets.loc["HBE1", "responses"] == 0


def test_the_simulated_demo_beats_chance():
    methods = ["anchor", "correlation", "response_prior"]
    summary = validate(simulate(), methods=methods, subsamples=5, progress=False).summary
    assert summary[summary["pairs"] == "all"]["beats_chance"].tolist() == [True, True, False]


def test_a_run_in_which_no_pair_is_selected(calibration):
    adata, _ = calibration.noise(np.random.default_rng(0), 100, replicates=30, own_change=0)
    results = validate(adata, methods="icp", icp={"alpha": 1e-9}, subsamples=1, progress=False)
    assert results.top_pairs.empty and results.causalbench.empty
    assert results.answer.startswith("No method can be judged")
