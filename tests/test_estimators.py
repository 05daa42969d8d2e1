"""The estimators against cvxpy, ivmodels, closed forms and the authors' bike-sharing analysis."""

import tracemalloc

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
import sklearn
from helpers import projection, public
from ivmodels.models.anchor_regression import AnchorRegression as TheirAnchorRegression
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from anchorscreen import ICP, AnchorRegression, AnchorRegressionCV, HiddenICP, Lava, SequentialICP
from anchorscreen.solvers import compression, single

SHAPES = {
    "more anchors than predictors": (80, 3, 6),
    "fewer anchors": (80, 8, 2),
    "wide": (30, 260, 3),
    "more anchors than samples": (40, 6, 230),
}


def draw(n, p, r, seed=0):
    rng = np.random.default_rng(seed)
    A, hidden = rng.normal(size=(n, r)) * rng.uniform(0.5, 3, r), rng.normal(size=(n, 1))
    X = A @ rng.normal(size=(r, p)) / np.sqrt(r) + hidden + rng.normal(size=(n, p))
    y = X[:, :3] @ [1, -2, 0.5] + 2 * hidden[:, 0] + 0.3 * A[:, 0] + rng.normal(size=n)
    return X * rng.uniform(0.5, 2, p) + 3, y + 1, A


def convex(objective, constraints=()):
    problem = cp.Problem(cp.Minimize(objective), list(constraints))
    return problem.solve(cp.CLARABEL, tol_gap_abs=1e-13, tol_gap_rel=1e-13, tol_feas=1e-12)


def by_cvxpy(X, y, anchors, gamma, alpha, norm):
    A = pd.get_dummies(pd.DataFrame(anchors)).to_numpy(dtype=float)
    A = (A - A.mean(axis=0)) / A.std(axis=0)
    X, y, n = X - X.mean(axis=0), y - y.mean(), len(y)
    beta = cp.Variable(X.shape[1])
    r = y - X @ beta
    rest = cp.sum_squares(r) / (2 * n) + alpha * cp.norm1(beta)
    P = projection(anchors)
    if norm == 2 and gamma == np.inf:
        left, singular, right = np.linalg.svd(P @ X, full_matrices=False)
        keep = singular > 1e-8
        convex(rest, [right[keep] @ beta == left[:, keep].T @ y / singular[keep]])
    elif norm == 2:
        W = np.eye(n) + (np.sqrt(gamma) - 1) * P
        convex(cp.sum_squares(W @ r) / (2 * n) + alpha * cp.norm1(beta))
    elif gamma == np.inf:
        smallest = convex(cp.norm_inf(A.T @ r / n))
        convex(rest, [cp.norm_inf(A.T @ r / n) <= max(smallest, 0) + 1e-10])
    else:
        convex(rest + (gamma - 1) / 2 * cp.square(cp.norm_inf(A.T @ r / n)))
    return beta.value


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("alpha", [0, 0.2])
@pytest.mark.parametrize(
    ("norm", "gamma"), [(2, 0), (2, 7), (2, np.inf), (np.inf, 5), (np.inf, 300), (np.inf, np.inf)]
)
def test_anchor_regression_equals_cvxpy(shape, alpha, norm, gamma):
    X, y, A = draw(*SHAPES[shape])
    model = AnchorRegression(gamma, alpha, norm).fit(X, y, anchors=A)
    if gamma == 0 and shape == "more anchors than samples":
        assert not model.coef_.any()
    elif alpha == 0 and shape == "wide":  # not identified: every interpolant is optimal
        residual = y - model.predict(X)
        np.testing.assert_allclose(residual - (gamma == 0) * projection(A) @ residual, 0, atol=1e-7)
    else:
        np.testing.assert_allclose(model.coef_, by_cvxpy(X, y, A, gamma, alpha, norm), atol=1e-5)
    assert np.mean(y - model.predict(X)) == pytest.approx(0, abs=1e-10)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("seed", range(30))
def test_random_mixed_anchors_equal_cvxpy(seed):
    rng = np.random.default_rng(seed)
    X, y, A = draw(70, int(rng.integers(3, 14)), 2, seed)
    anchors = pd.DataFrame(
        {
            "site": pd.cut(A[:, 0], int(rng.integers(2, 9)), labels=False).astype(str),
            "dose": A[:, 1],
            "flag": rng.random(70) < 0.5,
        }
    ).iloc[:, : 1 + seed % 3]
    gamma, alpha, norm = (rng.choice(v) for v in ([1, 2, 40, np.inf], [0, 0.03, 1], [2, np.inf]))
    found = AnchorRegression(gamma, alpha, norm).fit(pd.DataFrame(X), y, anchors=anchors).coef_
    np.testing.assert_allclose(found, by_cvxpy(X, y, anchors, gamma, alpha, norm), atol=1e-5)


@pytest.mark.parametrize("gamma", [0.3, 2, 50])
@pytest.mark.parametrize("alpha", [0, 0.1])
def test_norm_2_equals_ivmodels(gamma, alpha):
    X, y, A = draw(200, 6, 3)
    theirs = TheirAnchorRegression(gamma=gamma, alpha=alpha / gamma, l1_ratio=1)
    theirs.gradient_tol = 1e-12
    theirs.fit(X, y, Z=A)
    ours = AnchorRegression(gamma, alpha).fit(X, y, anchors=A)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-5)


@pytest.mark.parametrize("offset", [0, 1e7])
@pytest.mark.parametrize("settings", [(0, 0, 2), (5, 0.1, 2), (np.inf, 0.1, 2), (9, 0.1, "inf")])
def test_compressing_many_samples_changes_nothing(settings, offset, monkeypatch):
    X, y, A = draw(4000, 8, 3)
    found = AnchorRegression(*settings).fit(X + offset, y, anchors=A)
    monkeypatch.setattr(compression, "_WORTHWHILE", np.inf)
    expected = AnchorRegression(*settings).fit(X, y, anchors=A)
    np.testing.assert_allclose(found.coef_, expected.coef_, atol=1e-8)
    np.testing.assert_allclose(found.predict(X + offset), expected.predict(X), atol=1e-6)


def test_infinite_gamma_is_two_stage_least_squares():
    X, y, A = draw(200, 3, 5)
    first = np.column_stack([np.ones(200), A])
    fitted = first @ np.linalg.lstsq(first, X)[0]
    expected = np.linalg.lstsq(np.column_stack([np.ones(200), fitted]), y)[0]
    model = AnchorRegression(np.inf).fit(X, y, anchors=A)
    np.testing.assert_allclose([model.intercept_, *model.coef_], expected, atol=1e-10)


@pytest.mark.parametrize("gamma", [0, 3, np.inf])
def test_copies_share_their_coefficient_and_constants_get_none(gamma):
    X, y, A = draw(100, 4, 2)
    expected = AnchorRegression(gamma).fit(X, y, anchors=A).coef_
    found = AnchorRegression(gamma).fit(np.c_[X, X[:, 0], np.full(100, 0.1)], y, anchors=A).coef_
    half = expected[0] / 2
    np.testing.assert_allclose(found, [half, *expected[1:], half, 0], atol=1e-9)


@pytest.mark.parametrize("norm", [2, "inf"])
def test_paths_and_several_responses_equal_single_fits(norm):
    X, y, A = draw(60, 5, 2)
    Y, gammas, alphas = np.c_[y, y[::-1]], [1, 4, np.inf], [0.3, 0]
    path = AnchorRegression(norm=norm).path(X, Y, A, gammas, alphas)
    for g, a, k in np.ndindex(3, 2, 2):
        model = AnchorRegression(gammas[g], alphas[a], norm).fit(X, Y[:, k], anchors=A)
        np.testing.assert_allclose(path.coefficients[g, a, k], model.coef_, atol=1e-10)
        assert path.intercepts[g, a, k] == pytest.approx(model.intercept_)


def test_bike_sharing_equals_the_authors_steps():
    hours = pd.read_csv(public("bike/hour.csv"))
    calendar = pd.get_dummies(hours[["holiday", "weekday"]].astype(str)).to_numpy(dtype=float)
    y = np.sqrt(hours["cnt"]) - calendar @ np.linalg.lstsq(calendar, np.sqrt(hours["cnt"]))[0]
    X, days = hours[["temp", "atemp", "hum", "windspeed"]], hours["dteday"]
    number = pd.factorize(days)[0] + 1
    tests = [
        (number >= np.ceil(731 * (i - 1) / 5 + 1)) & (number <= np.ceil(731 * i / 5))
        for i in range(6)
    ]
    for row in pd.read_csv(public("reference/R_anchor_coefficients.csv")).itertuples():
        train = ~tests[row.fold]
        model = AnchorRegression(row.gamma_paper).fit(X[train], y[train], anchors=days[train])
        np.testing.assert_allclose(model.coef_, [getattr(row, name) for name in X], atol=1e-8)
        assert model.intercept_ == pytest.approx(row.intercept, abs=1e-8)

    errors = pd.read_csv(public("reference/R_anchor_cv_daily_mse.csv"))
    splits = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests[1:]]
    tuned = AnchorRegressionCV(errors["gamma_paper"], [0], quantile=0.9, cv=splits)
    tuned.fit(X, y, anchors=days)
    for column in errors.filter(like="q0"):
        found = np.quantile(tuned.group_errors_[:, 0], float(column[1:]), axis=1)
        np.testing.assert_allclose(found, errors[column], atol=1e-8)
    assert tuned.gamma_ == errors["gamma_paper"][errors["q0.9"].idxmin()]


def test_cv_leaves_out_whole_groups():
    X, y, A = draw(120, 3, 1)
    site = pd.qcut(A[:, 0], 4, labels=list("abcd"))
    tuned = AnchorRegressionCV([1, 9], [0, 0.5], quantile=1, cv=4).fit(X, y, anchors=site)
    for k, name in enumerate(pd.unique(site)):
        out = site == name
        model = AnchorRegression(9, 0.5).fit(X[~out], y[~out], anchors=site[~out])
        assert tuned.group_errors_[1, 1, k] == pytest.approx(
            np.mean((y - model.predict(X))[out] ** 2)
        )
    final = AnchorRegression(tuned.gamma_, tuned.alpha_).fit(X, y, anchors=site)
    np.testing.assert_allclose(tuned.coef_, final.coef_)


@pytest.mark.parametrize("shape", [(60, 8), (30, 250)])
@pytest.mark.parametrize("ridge", ["auto", 4.0])
def test_lava_equals_cvxpy(shape, ridge):
    X, y, _ = draw(*shape, 2)
    model = Lava(0.05, ridge).fit(X, y)
    singular = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    ridge = np.median(singular[singular > 1e-8]) ** 2 / len(y) if ridge == "auto" else ridge
    sparse, dense, intercept = cp.Variable(shape[1]), cp.Variable(shape[1]), cp.Variable()
    fitted = X @ (sparse + dense) + intercept
    loss = cp.sum_squares(y - fitted) / len(y) + ridge * cp.sum_squares(dense)
    convex(loss / 2 + 0.05 * cp.norm1(sparse))
    assert model.coef_.any()
    np.testing.assert_allclose(model.coef_, sparse.value, atol=1e-5)
    np.testing.assert_allclose(model.dense_coef_, dense.value, atol=1e-5)
    np.testing.assert_allclose(model.predict(X), fitted.value, atol=1e-5)


def test_wide_lava_needs_memory_only_for_copies_of_x():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 100_000))
    Lava().fit(X[:, :300], X[:, 0])
    tracemalloc.start()
    model = Lava(0.3).fit(X, 3 * X[:, 7] + rng.normal(size=100))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.argmax(np.abs(model.coef_)) == 7
    assert peak < 3 * X.nbytes


@pytest.mark.parametrize("alpha", [0, 0.05])
def test_lava_takes_mapped_int8_genotypes_without_copying_them(alpha, tmp_path):
    X = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.int8, (150, 200_000))
    X[:] = np.random.default_rng(0).integers(0, 3, X.shape, dtype=np.int8)
    y = X[:, 7] - 0.5 * X[:, -1]
    dense = Lava(alpha).fit(X.astype(float), y)
    tracemalloc.start()
    model = Lava(alpha).fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y)
    predicted, peak = model.predict(X), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * X.nbytes  # a float64 copy is eight times as large
    np.testing.assert_allclose(model.coef_, dense.coef_, atol=1e-12)
    expected = X @ (dense.coef_ + dense.dense_coef_) + dense.intercept_
    np.testing.assert_allclose(predicted, expected, atol=1e-10)
    if alpha == 0:
        np.testing.assert_allclose(predicted, y, atol=1e-8)


def test_under_population_structure_lava_finds_variants_that_the_lasso_misses():
    found = np.zeros(2)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        population = rng.integers(4, size=300)
        X = rng.binomial(2, rng.beta(4.5, 4.5, (4, 5000))[population]).astype(np.int8)
        y = 0.6 * X[:, :5].sum(axis=1) + 4 * rng.normal(size=4)[population] + rng.normal(size=300)
        for k, model in enumerate([Lava, Lasso]):  # each with the best of the same penalties
            sizes = (np.abs(model(alpha).fit(X, y).coef_) for alpha in (0.4, 0.2, 0.1, 0.05))
            found[k] += max((size[:5] > np.sort(size)[-6]).sum() for size in sizes)
    assert found[0] > found[1]  # causal variants among the leading five


def test_badly_scaled_predictors_are_exact():
    X, y, A = draw(100, 6, 2)
    X = X * 10.0 ** np.arange(-3, 3)
    expected = Lasso(0.01, tol=1e-13, max_iter=10**6).fit(X, y).coef_
    np.testing.assert_allclose(
        AnchorRegression(1, 0.01).fit(X, y, anchors=A).coef_, expected, rtol=1e-7
    )


@pytest.mark.filterwarnings("ignore:no (anchors|environments) were given")
@parametrize_with_checks(
    [
        AnchorRegression(),
        AnchorRegression(np.inf, 0.01, "inf"),
        AnchorRegressionCV([1, 2], 2),
        Lava(),
        ICP(),
        HiddenICP(),
        SequentialICP(max_predictors=3, resamples=200),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "metadata"),
    [
        (AnchorRegression(8), "anchors"),
        (ICP(), "environments"),
        (HiddenICP(), "environments"),
        (AnchorRegressionCV([1, 8], 2), "anchors"),
        (Lava(), None),
    ],
)
@pytest.mark.filterwarnings("error:no (anchors|environments) were given")
def test_metadata_reaches_the_estimator_in_a_grid_search(estimator, metadata):
    X, y, A = draw(150, 3, 1)
    given = {metadata: np.where(A[:, 0] > 0, "high", "low")} if metadata else {}
    name = "quantile" if isinstance(estimator, AnchorRegressionCV) else "alpha"
    pipeline = make_pipeline(StandardScaler(), estimator)
    grid = {f"{pipeline.steps[1][0]}__{name}": [0.01, 0.1]}
    with sklearn.config_context(enable_metadata_routing=True):
        best = (
            GridSearchCV(pipeline, grid, error_score="raise").fit(X, y, **given).best_estimator_[1]
        )
    direct = sklearn.clone(best).fit(StandardScaler().fit_transform(X), y, **given)
    np.testing.assert_allclose(best.coef_, direct.coef_)


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"gamma": -1}, {}, "gamma must be"),
        ({"gamma": np.nan}, {}, "gamma must be"),
        ({"gamma": 0.5, "norm": "inf"}, {}, "gamma must be a number of at least 1"),
        ({"alpha": -1}, {}, "alpha must be"),
        ({"norm": 1}, {}, "norm must be"),
        ({}, {"y": np.zeros(5)}, "y has 5"),
        ({}, {"anchors": np.zeros(5)}, "anchors has shape"),
        ({}, {"anchors": np.full(20, np.nan)}, "anchors contains NaN"),
        ({}, {"anchors": ["a", None] * 10}, "anchors contains NaN"),
        ({}, {"X": np.full((20, 3), np.nan)}, "X contains NaN"),
        ({}, {"y": np.full(20, np.nan)}, "y contains NaN"),
    ],
)
def test_bad_input_is_refused_by_name(settings, change, message):
    given = dict(zip(("X", "y", "anchors"), draw(20, 3, 1), strict=True))
    with pytest.raises(ValueError, match=message):
        AnchorRegression(**settings).fit(**{**given, **change})


def test_a_solver_that_does_not_converge_says_so(monkeypatch):
    real = single.trace_paths
    monkeypatch.setattr(single, "trace_paths", lambda *a: real(*a)._replace(converged=[False]))
    with pytest.warns(ConvergenceWarning):
        AnchorRegression(alpha=0.1).fit(*draw(20, 3, 1))
