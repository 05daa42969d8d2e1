"""`fit` against solvers that see explicitly transformed rows, one response at a time."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from helpers import make_screen, projection, random_screen, regression_of, standardised
from sklearn.linear_model import Lasso, lars_path

from anchorscreen import InputError, Lava, fit, simulate
from anchorscreen.solvers import moments, path, shortlist

WITH_AND_WITHOUT_KNOCKOUT = ["g0", "g7", "g25", "g29"]
ANCHORS = {
    "pooled": ["environment"],
    "perturbation": ["perturbation"],
    ("batch", "dose"): ["batch", "dose"],
}


def transformed(adata, gene, gamma, columns):
    rows, names, X, y, scale = regression_of(adata, gene)
    W = np.eye(len(y)) + (np.sqrt(gamma) - 1) * projection(adata.obs.loc[rows, columns])
    return names, W @ X, W @ y, scale


@pytest.mark.parametrize("gamma", [0, 1, 8, 1000])
@pytest.mark.parametrize("anchors", ANCHORS)
@pytest.mark.parametrize("replicates", [1, 4, 35])  # the last has more than there are genes
def test_anchor_equals_lasso_on_transformed_rows(gamma, anchors, replicates):
    adata = random_screen(1, replicates=replicates)
    setting = anchors if isinstance(anchors, str) else list(anchors)
    alpha = (0.05 if replicates < 35 else 0.005) * (
        max(gamma, 1) if anchors == "perturbation" else 1
    )
    edges = fit(adata, "anchor", gamma=gamma, alpha=alpha, anchors=setting)
    for gene in WITH_AND_WITHOUT_KNOCKOUT:
        names, X, y, scale = transformed(adata, gene, gamma, ANCHORS[anchors])
        expected = Lasso(alpha, fit_intercept=False, tol=1e-14, max_iter=10**7).fit(X, y).coef_
        assert expected.any()
        np.testing.assert_allclose(standardised(edges, gene, names, scale), expected, atol=1e-6)
        found = edges[edges["response"] == gene].set_index("cause")["score"]
        np.testing.assert_allclose(found.reindex(names, fill_value=0), abs(expected), atol=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_path_stops_before_too_many_are_active_and_is_optimal(seed):
    rng = np.random.default_rng(seed)
    adata = random_screen(seed, genes=60, controls=12, targets=20)
    gamma, most = rng.choice([0, 0.5, 2, 50]), int(rng.integers(12, 20))
    edges = fit(adata, "anchor", gamma=gamma, max_predictors=most)
    drops = 0
    for gene in adata.var_names:
        names, X, y, scale = transformed(adata, gene, gamma, ["environment"])
        alphas, _, path = lars_path(X, y, method="lasso")
        between = np.abs(path[:, 1:] + path[:, :-1]) > 1e-12
        stop = np.argmax(between.sum(axis=0) > most)
        drops += (between[:, : stop - 1] & ~between[:, 1:stop]).any()
        found = standardised(edges, gene, names, scale)
        np.testing.assert_allclose(found, path[:, stop], atol=1e-7)
        gradient = X.T @ (y - X @ found) / len(y)
        assert np.abs(gradient).max() <= alphas[stop] * (1 + 1e-9)
        np.testing.assert_allclose(
            gradient[found != 0], alphas[stop] * np.sign(found[found != 0]), atol=1e-10
        )
    assert drops > 5


@pytest.mark.parametrize("gap", [1e-7, 1e-6, 1e-5, 1e-4])
def test_float32_screening_tells_near_copies_apart(gap):
    adata = random_screen(3)
    adata.X[:, 20:24] = adata.X[:, [24]] + gap * np.random.default_rng(0).normal(size=(38, 4))
    edges = fit(adata, "lasso", alpha=0.05)
    for gene in adata.var_names:
        _, names, X, y, scale = regression_of(adata, gene)
        gradient = X.T @ (y - X @ standardised(edges, gene, names, scale)) / len(y)
        assert np.abs(gradient).max() <= 0.05 + 1e-7


@pytest.mark.parametrize("gamma", [3, 200])
@pytest.mark.parametrize("anchors", ANCHORS)
def test_norm_inf_equals_cvxpy(gamma, anchors):
    adata = random_screen(2)
    setting = anchors if isinstance(anchors, str) else list(anchors)
    edges = fit(adata, "anchor", norm="inf", gamma=gamma, alpha=0.05, anchors=setting)
    for gene in WITH_AND_WITHOUT_KNOCKOUT:
        rows, names, X, y, scale = regression_of(adata, gene)
        A = pd.get_dummies(adata.obs.loc[rows, ANCHORS[anchors]]).to_numpy(dtype=float)
        A = (A - A.mean(axis=0)) / A.std(axis=0)
        beta, n = cp.Variable(len(names)), len(y)
        r = y - X @ beta
        loss = cp.sum_squares(r) / n + (gamma - 1) * cp.square(cp.norm_inf(A.T @ r / n))
        cp.Problem(cp.Minimize(loss / 2 + 0.05 * cp.norm1(beta))).solve(
            cp.CLARABEL, tol_gap_abs=1e-13, tol_gap_rel=1e-13, tol_feas=1e-12
        )
        np.testing.assert_allclose(standardised(edges, gene, names, scale), beta.value, atol=1e-5)


def test_the_norms_agree_for_two_environments():
    adata = random_screen(4)
    two, inf = (fit(adata, "anchor", gamma=9, norm=norm, anchors="pooled") for norm in (2, np.inf))
    pd.testing.assert_frame_equal(two, inf, atol=1e-9)


@pytest.mark.parametrize("shape", [{"genes": 60}, {"replicates": 5}, {"replicates": 35}])
def test_lava_equals_the_estimator_without_the_response_in_its_kernel(shape):
    adata = random_screen(5, **shape)
    whole = adata.to_df()
    whole = (whole - whole.mean()) / whole.std(ddof=0)
    singular = np.linalg.svd(whole, compute_uv=False)
    c = np.median(singular[singular > 1e-8]) ** 2
    edges = fit(adata, "lava", alpha=0.01)
    for gene in WITH_AND_WITHOUT_KNOCKOUT:
        rows, names, X, y, scale = regression_of(adata, gene)
        # The ridge keeps the scaling of the whole matrix, which matters with an own knockout.
        Z = whole.loc[rows, names] - whole.loc[rows, names].mean()
        values, vectors = np.linalg.eigh(Z @ Z.T)
        root = vectors * np.sqrt(c / (values + c)) @ vectors.T
        expected = Lasso(0.01, fit_intercept=False, tol=1e-14, max_iter=10**6).fit(
            root @ X, root @ y
        )
        found = standardised(edges, gene, names, scale)
        assert found.any()
        np.testing.assert_allclose(found, expected.coef_, atol=1e-7)
        if rows.all():
            np.testing.assert_allclose(found, Lava(0.01, c / len(y)).fit(X, y).coef_, atol=1e-8)


def test_correlation_leaves_out_own_knockouts():
    adata = random_screen(6, replicates=2)
    adata.obs.loc[adata.obs_names[-1], "perturbation"] = "g0+g7"
    edges = fit(adata, "correlation")
    for gene in WITH_AND_WITHOUT_KNOCKOUT:
        _, names, X, y, scale = regression_of(adata, gene)
        np.testing.assert_allclose(standardised(edges, gene, names, scale), X.T @ y / len(y))
        found = edges[edges["response"] == gene].set_index("cause")["score"]
        np.testing.assert_allclose(found[names], np.abs(X.T @ y) / len(y))


def test_response_prior_by_hand():
    values = [[-1, -2, 0], [0, 0, 1], [1, 2, 2], [-9, 4, 1], [3, -9, 5]]
    edges = fit(make_screen(values, ["control"] * 3 + ["g0", "g1"]), "response_prior")
    # Three controls cannot tell the variances 1, 4 and 1 apart, so each gene gets their mean.
    expected = {"g0": 3 / 2**0.5, "g1": 4 / 2**0.5, "g2": 2 / 2**0.5}
    assert list(edges["score"]) == pytest.approx(list(edges["response"].map(expected)))


@pytest.mark.parametrize("method", ["anchor", "lasso", "lava", "icp", "hidden_icp", "correlation"])
def test_constant_and_identical_genes_simply_work(method):
    adata = random_screen(7, genes=70)
    adata.X[:, 40], adata.X[:, 41] = 0.1, adata.X[:, 42]
    adata.X[:, 3] = np.where(adata.obs["perturbation"] == "g3", -5, 0.3)
    edges = fit(adata, method)
    assert np.isfinite(edges[["score", "coefficient"]]).all(axis=None)
    edges = edges[edges["score"] > 0]
    assert not (edges["cause"] == "g40").any()
    assert not edges["response"].isin(["g40", "g3"]).any()
    if method in ("anchor", "lasso"):
        (copy,) = edges[edges["response"] == "g41"].itertuples()
        assert (copy.cause, copy.coefficient) == ("g42", pytest.approx(1))


@pytest.mark.parametrize("method", ["anchor", "lava", "icp", "hidden_icp", "correlation"])
def test_streamed_sparse_rows_give_the_dense_result(method, monkeypatch):
    adata = random_screen(8, controls=300, replicates=20)
    adata.X[np.abs(adata.X) < 1] = 0
    expected = fit(adata, method).sort_values(["cause", "response"], ignore_index=True)
    monkeypatch.setattr(moments, "HELD_ENTRIES", 0)
    monkeypatch.setattr(moments, "BLOCK_ENTRIES", 0)
    adata.X = scipy.sparse.csc_matrix(adata.X)
    found = fit(adata, method, n_jobs=2).sort_values(["cause", "response"], ignore_index=True)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("method", ["anchor", "hidden_icp"])
def test_threads_change_no_bit(method):
    adata = simulate(genes=1300, targets=100, seed=1)
    pd.testing.assert_frame_equal(
        fit(adata, method), fit(adata, method, n_jobs=2), check_exact=True
    )


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("anchor", {"gamma": 30}),
        ("anchor", {"gamma": 0, "max_predictors": 25}),
        ("lava", {}),
        ("anchor", {"anchors": "perturbation", "gamma": 9}),
        ("lasso", {"alpha": 0.2}),
    ],
)
def test_shortlists_miss_nothing(method, options, monkeypatch):
    adata = simulate(genes=1700, controls=20, targets=40, seed=2)
    listed = fit(adata, method, **options).sort_values(["cause", "response"], ignore_index=True)
    monkeypatch.setattr(path, "SHORTLIST_FROM", 10**9)
    whole = fit(adata, method, **options).sort_values(["cause", "response"], ignore_index=True)
    pd.testing.assert_frame_equal(listed, whole, rtol=0, atol=1e-9)


@pytest.mark.parametrize("gamma", [1, 100])
def test_a_path_on_shortlists_is_lars_own_where_they_often_fail(gamma):
    """With few samples, the genes that enter late hardly correlated with the response at first."""
    adata = random_screen(11, genes=1600, controls=12, targets=12)
    edges, late = fit(adata, "anchor", gamma=gamma), 0
    for gene in adata.var_names[::50]:
        names, X, y, scale = transformed(adata, gene, gamma, ["environment"])
        path = lars_path(X, y, method="lasso")[2]
        stop = np.argmax((np.abs(path[:, 1:] + path[:, :-1]) > 1e-12).sum(axis=0) > 8)
        found = standardised(edges, gene, names, scale)
        np.testing.assert_allclose(found, path[:, stop], atol=1e-7)
        late += np.argsort(np.argsort(-np.abs(y @ X)))[found != 0].max() > shortlist.LENGTH
    assert late > 5


def test_missing_values_count_as_the_mean():
    adata = random_screen(9)
    adata.X[np.random.default_rng(0).random(adata.shape) < 0.1] = np.nan
    filled = adata.copy()
    filled.X = adata.to_df().fillna(adata.to_df().mean()).to_numpy()
    pd.testing.assert_frame_equal(fit(adata, "anchor"), fit(filled, "anchor"), atol=1e-9)


def test_covariates_come_off_as_the_controls_show_them():
    adata = random_screen(10, controls=40)
    shifted = adata.copy()
    shifted.X += 7 * np.outer(adata.obs["batch"] == "x", np.arange(30))
    plain, found = (fit(a, "lasso", covariates="batch") for a in (adata, shifted))
    pd.testing.assert_frame_equal(plain, found, atol=1e-9)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("ancor", {}, "Did you mean 'anchor'"),
        ("anchor", {"gama": 2}, "Did you mean 'gamma'"),
        ("anchor", {"gamma": -1}, "gamma: -1 is not valid"),
        ("anchor", {"gamma": 0.5, "norm": "inf"}, "at least 1"),
        ("anchor", {"anchors": "bach"}, "Did you mean 'batch'"),
        ("icp", {"selection": "all"}, "at most 20"),
        ("lasso", {"causes": ["nope"]}, "'nope'"),
    ],
)
def test_bad_options_are_named(method, options, message):
    with pytest.raises(InputError, match=message):
        fit(random_screen(), method, **options)


def test_without_controls_anchor_uses_clusters_unless_told_to_pool():
    adata = random_screen(controls=0, replicates=3)
    with pytest.raises(InputError, match="need controls"):
        fit(adata, "anchor", anchors="pooled")
    edges = fit(adata, "anchor")
    assert edges.equals(fit(adata, "anchor", anchors="perturbation_clusters"))
    assert not edges.equals(fit(adata, "lasso"))


@pytest.mark.parametrize("seed", range(4))
def test_anchors_that_tie_pin_a_predictor_at_zero_without_stalling_the_path(seed):
    adata = random_screen(seed, genes=40, controls=0, targets=30)
    adata.X = adata.X.clip(*np.sort(adata.X, axis=0)[[1, -2]])  # each gene's extremes come twice
    edges = fit(adata, "anchor", norm="inf", gamma=16, alpha=0.3)
    _, names, X, y, scale = regression_of(adata, "g39")
    A = np.eye(len(y)) - 1 / len(y)
    beta = cp.Variable(len(names))
    shifts = (A / A.std(axis=0)).T @ (y - X @ beta) / len(y)
    loss = cp.sum_squares(y - X @ beta) / len(y) + 15 * cp.square(cp.norm_inf(shifts))
    cp.Problem(cp.Minimize(loss / 2 + 0.3 * cp.norm1(beta))).solve(cp.CLARABEL)
    np.testing.assert_allclose(standardised(edges, "g39", names, scale), beta.value, atol=1e-4)
