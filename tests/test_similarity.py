"""The similarity model, the linear baseline and the profile measures, against direct algebra."""

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
from helpers import make_screen, modular_screen, random_screen
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, WhiteKernel

from anchorscreen import predict, validate
from anchorscreen.knowledge import kernel, regression
from anchorscreen.knowledge.kernel import Kernel
from anchorscreen.validation.profiles import profile_measures


def test_weights_and_uncertainty_are_those_of_a_gaussian_process():
    rng = np.random.default_rng(0)
    known, new, values = (rng.normal(size=shape) for shape in [(30, 4), (5, 4), (30, 1)])
    smoother = regression.Smoother(Kernel(np.ones(1), 1.0, 0.0), [known], np.ones(30))
    weights, variance = smoother.weights([new])
    peer = GaussianProcessRegressor(DotProduct(1) + WhiteKernel(1), optimizer=None)
    mean, sd = peer.fit(known, values).predict(new, return_std=True)
    np.testing.assert_allclose((weights @ values)[:, 0], mean, atol=1e-4)
    np.testing.assert_allclose(variance, sd**2, rtol=1e-3)
    left_out = peer.fit(known[1:], values[1:]).predict(known[:1])
    np.testing.assert_allclose(smoother.left_out(values.astype("f4"))[0], left_out, atol=1e-4)


def test_the_weights_minimise_the_error_of_refitting_without_each_cause():
    rng = np.random.default_rng(1)
    sources = rng.normal(size=(2, 25, 3)).astype("f4")
    values = (sources[0] @ rng.normal(size=(3, 4)) + rng.normal(size=(25, 4))).astype("f4")
    kernels = sources @ sources.transpose(0, 2, 1)

    def loss(logs):
        joined, error = np.tensordot(np.exp(logs), kernels, 1) + 1, 0
        for out, rest in enumerate(~np.eye(25, dtype=bool)):
            dual = np.linalg.solve(joined[rest][:, rest] + np.eye(24), values[rest])
            error += np.square(values[out] - joined[out, rest] @ dual).sum()
        return (
            25 * np.log(error) + 2 * kernel._PULL * logs.var() + kernel._PRICE * np.exp(logs).sum()
        )

    best = scipy.optimize.minimize(loss, np.zeros(2), method="Nelder-Mead")
    assert loss(np.log(kernel._least_error(kernels, values))) == pytest.approx(best.fun, abs=0.01)


def test_scattered_pairs_solve_the_equations_of_the_kronecker_kernel(monkeypatch):
    monkeypatch.setattr(regression, "_STEPS", 200)
    rng = np.random.default_rng(2)
    causes, responses, table = (rng.normal(size=s).astype("f4") for s in [(12, 3), (7, 2), (9, 7)])
    table[rng.random(table.shape) < 0.6] = np.nan
    between, shared, seen = causes @ causes.T, responses @ responses.T, ~np.isnan(table).ravel()
    full = np.kron(between[:, :9], regression._OWN_FUNCTION * np.eye(7) + shared)
    noise = np.kron(np.eye(9), np.eye(7) + regression._UNLIKE_RELATIVES * shared)
    dual = np.linalg.solve((full[:63] + noise)[seen][:, seen], table.ravel()[seen])
    found = regression.ScatteredPairs(between[:9, :9], table, responses).predict(between[9:, :9])
    np.testing.assert_allclose(found.ravel(), full[63:, seen] @ dual, atol=1e-3)


def r2(adata, knowledge):
    results = validate(
        adata, methods="similarity", knowledge=knowledge, truth="zscore", progress=False
    )
    return results.summary["r2_over_mean"][0], results.knowledge.set_index("source")["weight"]


def test_a_shuffled_source_gets_no_weight_and_does_no_harm(tmp_path):
    adata, _, sets, shuffled = modular_screen(tmp_path)
    (alone, _), (both, weights), (useless, none) = (
        r2(adata, files) for files in ([sets], [sets, shuffled], [shuffled])
    )
    assert alone > 0.5
    assert both > alone - 0.02
    assert useless > -0.02
    assert weights["sets"] > 10 * weights["shuffled"]
    assert none.sum() < 0.1


@pytest.mark.parametrize(("missing", "least"), [(0, 0.95), (0.4, 0.9), (0.85, 0.6)])
def test_unmeasured_causes_are_predicted_through_gaps(tmp_path, missing, least):
    adata, truth, sets, _ = modular_screen(tmp_path, missing=missing)
    found = predict(adata, truth.index, "similarity", knowledge=sets, relative=True)
    assert np.corrcoef(found.X.ravel(), truth.to_numpy().ravel())[0, 1] > least
    assert ((found.layers["rises"] > 0.5) == (truth > 0))[abs(truth) > 2].stack().mean() > 0.9


def test_the_uncertainty_covers_new_measurements(tmp_path):
    adata, truth, sets, _ = modular_screen(tmp_path)
    found = predict(adata, [*truth.index, "loner"], "similarity", knowledge=sets, relative=True)
    measured = truth.to_numpy() + 0.5 * np.random.default_rng(0).normal(size=truth.shape)
    assert 0.9 < (abs(measured - found.X[:-1]) < 2 * found.layers["sd"][:-1]).mean() < 0.995
    assert found.layers["sd"][-1].mean() > 1.3 * found.layers["sd"][:-1].mean()


def test_another_screen_lends_its_own_pairs(tmp_path):
    rng, labels = np.random.default_rng(3), [f"t{k}" for k in range(20)]
    effects = rng.normal(size=(20, 80))
    here, there = (make_screen(effects + 0.3 * rng.normal(size=(20, 80)), labels) for _ in "ab")
    there.write_h5ad(tmp_path / "there.h5ad")
    assert r2(here, tmp_path / "there.h5ad")[0] > 0.7


def test_the_linear_baseline_is_the_published_formula():
    adata = random_screen(genes=30, targets=18)
    del adata.obs["batch"]
    changes = adata.X[20:] - adata.X[:20].mean(axis=0)
    mean = np.nanmean(np.where(np.eye(18, 30), np.nan, changes), axis=0)
    pca = PCA(10, svd_solver="full").fit(changes)
    G = pca.components_.T * pca.singular_values_
    left, right = (np.linalg.inv(m.T @ m + 0.1 * np.eye(10)) for m in (G, G[:18]))
    W = left @ G.T @ (changes - mean).T @ G[:18] @ right
    found = predict(adata, "g25", "linear").X[0]
    np.testing.assert_allclose(np.delete(found, 25), np.delete(mean + G @ W @ G[25], 25), atol=1e-6)


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_profile_measures_follow_their_definitions(scale):
    rng = np.random.default_rng(4)
    observed, mean = rng.normal(size=(12, 9)), np.tile(rng.normal(size=9), (12, 1))
    predicted, folds = observed + 2 * rng.normal(size=(12, 9)), np.repeat([0, 1], 6)
    found = profile_measures(scale * predicted, scale * observed, scale * mean, folds)
    distances = np.vstack([cdist(predicted[folds == k], observed[folds == k]) for k in (0, 1)])
    own = distances[np.arange(12), np.arange(12) % 6]
    expected = (
        1 - ((observed - predicted) ** 2).sum() / ((observed - mean) ** 2).sum(),
        1 - np.diag(cdist(predicted - mean, observed - mean, "cosine")).mean(),
        (distances > own[:, None]).sum() / (12 * 5),
    )
    assert found == pytest.approx(expected)
    assert profile_measures(observed, observed, mean, folds) == pytest.approx((1, 1, 1))
    assert profile_measures(mean, observed, mean, folds) == pytest.approx((0, 0, 0.5))


def test_the_summarys_measures_come_from_the_held_out_pairs():
    results = validate(random_screen(), methods=["linear", "response_prior"], progress=False)
    key = ["cause", "response"]
    linear, mean = (results.scores[m].set_index(key)["coefficient"] for m in results.scores)
    observed = results.effects.set_index(key)["change"][linear.index]
    summary = results.summary.query("pairs == 'all'").set_index("method")["r2_over_mean"]
    expected = 1 - ((observed - linear) ** 2).sum() / ((observed - mean) ** 2).sum()
    pd.testing.assert_series_equal(
        summary, pd.Series([expected, 0], summary.index, name=summary.name)
    )
