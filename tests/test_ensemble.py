"""The ensemble: what it finds, what it must not see, and inputs that it must survive."""

import numpy as np
import pytest
from helpers import make_screen, modular_screen, random_screen

from anchorscreen import InputError, fit, predict, simulate, validate
from anchorscreen.methods.shared.expectation import trusted_weights


def summary_of(adata, methods, **settings):
    summary = validate(adata, methods=methods, progress=False, **settings).summary
    return summary[summary["pairs"] == summary["pairs"][0]].set_index("method")


def test_it_beats_the_methods_that_it_stacks_on_a_simulated_screen():
    methods = ["anchor", "icp", "hidden_icp", "similarity", "ensemble"]
    summary = summary_of(simulate(genes=200, targets=150, seed=5), methods, subsamples=10)
    assert summary["average_precision"].idxmax() == "ensemble"
    assert summary.loc["ensemble", "beats_chance"]
    assert summary.loc["ensemble", "r2_over_mean"] > 0


def test_it_keeps_what_knowledge_gives(tmp_path):
    adata, _, sets, _ = modular_screen(tmp_path)
    summary = summary_of(adata, ["similarity", "ensemble"], knowledge=sets, truth="zscore")
    for measure in ("average_precision", "r2_over_mean"):
        assert summary.loc["ensemble", measure] > 0.9 * summary.loc["similarity", measure]


@pytest.mark.parametrize("seed", range(3))
def test_noise_gives_no_win_and_no_more_than_the_mean(tmp_path, seed):
    adata, _, sets, _ = modular_screen(tmp_path)
    adata.X = np.random.default_rng(seed).normal(size=adata.shape)
    summary = summary_of(adata, ["similarity", "ensemble"], knowledge=sets, truth="zscore")
    assert not summary["beats_chance"].any()
    assert abs(summary["r2_over_mean"]).max() < 0.02


def test_a_change_is_trusted_as_far_as_it_comes_true_for_many_causes():
    rng, causes = np.random.default_rng(0), np.arange(4000) // 40
    predicted, noise = rng.normal(size=(4000, 2)), rng.normal(size=4000)
    found = trusted_weights(predicted, predicted @ [0.5, -1] + noise, causes, np.ones(4000))
    np.testing.assert_allclose(found, [0.5, 0], atol=0.08)
    lucky = 20 * predicted[:, 0] * (causes == 0) + 0.1 * noise
    assert not trusted_weights(predicted, lucky, causes, np.ones(4000)).any()


@pytest.mark.parametrize("scale", [1e-20, 1e20])
def test_the_scale_of_the_values_does_not_matter(scale):
    adata = simulate(genes=60, controls=40, targets=30, seed=1)
    scaled = adata.copy()
    scaled.X = adata.X.astype(float) * scale
    plain, other = (predict(a, adata.var_names[:9], subsamples=4) for a in (adata, scaled))
    np.testing.assert_allclose(other.layers["score"], plain.layers["score"], rtol=0.02)
    np.testing.assert_allclose(other.X / scale, plain.X, atol=0.01)


@pytest.mark.parametrize("method", ["similarity", "linear", "ensemble"])
def test_a_causes_own_samples_never_reach_its_prediction(method):
    adata = random_screen()
    changed = adata.copy()
    changed.X[adata.obs["perturbation"] == "g3"] += np.random.default_rng(0).normal(0, 9, 30)
    first, second = (predict(a, ["g3"], method, subsamples=4) for a in (adata, changed))
    np.testing.assert_allclose(first.X[0, 4:], second.X[0, 4:], rtol=1e-5)
    np.testing.assert_allclose(first.layers["score"], second.layers["score"], rtol=1e-5)


@pytest.mark.parametrize("targets", [3, 18])
@pytest.mark.parametrize("rule", ["sie", "zscore"])
def test_gaps_constants_and_copies_leave_every_score_finite(rule, targets):
    adata = random_screen(targets=targets)
    adata.X[:, 1], adata.X[:, 20], adata.X[:, 21] = 0.1, adata.X[:, 2], np.nan
    adata.X[np.random.default_rng(0).random(adata.shape) < 0.1] = np.nan
    methods = ["similarity", "linear", "ensemble"]
    results = validate(adata, methods=methods, truth=rule, subsamples=2, progress=False)
    for table in results.scores.values():
        assert len(table) == targets * 29
        assert np.isfinite(table[["score", "coefficient"]]).all(axis=None)


def test_controls_alone_give_scores():
    values = np.random.default_rng(0).normal(size=(40, 8))
    values[:, 1] += 2 * values[:, 0]
    edges = fit(make_screen(values, ["control"] * 40), "ensemble", subsamples=4)
    assert set(edges["cause"][:2]) == set(edges["response"][:2]) == {"g0", "g1"}


def test_a_rule_that_the_screen_cannot_serve_is_refused():
    with pytest.raises(InputError, match="outside_controls"):
        fit(random_screen(controls=0), "ensemble", truth="outside_controls")
