"""edges.tsv against the estimators and simulated models, and the choice of anchors and γ."""

import numpy as np
import pandas as pd
import pytest
from helpers import make_screen, random_screen, regression_of
from scipy.stats import false_discovery_control

from anchorscreen import ICP, HiddenICP, fit, validate
from anchorscreen.core.description import design_of
from anchorscreen.core.edge_table import edge_files
from anchorscreen.core.fitting import fit_subsamples
from anchorscreen.core.plan import make_plan
from anchorscreen.core.settings import Settings
from anchorscreen.core.study import Study
from anchorscreen.data.design import ALL_DATA
from anchorscreen.data.screen import Screen
from anchorscreen.methods import METHODS
from anchorscreen.methods.shared.anchors import anchor_design, worst_errors
from anchorscreen.methods.shared.training import Training


def training_of(adata, **given):
    return Training(Screen(adata.X, adata.obs, adata.var), **given)


def edges_of(adata, methods, **settings):
    """The table alone, without the folds."""
    study = Study(adata, Settings.checked({"methods": methods, **settings}), 1)
    plan = make_plan(design_of(study.screen, study.fitted), study.settings)
    tasks = [task for task in plan.tasks(plan.groups[0]) if task[0] == ALL_DATA]
    return edge_files(study, plan, fit_subsamples(study, plan.groups[0], tasks))["edges.tsv"]


def chains(seed, count=10, n=80):
    """Pairs g2k → g2k+1 with slope 1, and knockdowns of each cause."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(["control"] * 3 + [f"g{2 * k}" for k in range(count)], n)
    values = rng.normal(size=(len(labels), 2 * count))
    values[:, ::2] -= 5 * (labels[:, None] == [f"g{2 * k}" for k in range(count)])
    values[:, 1::2] += values[:, ::2]
    return make_screen(values, labels)


def is_true(edges):
    cause, response = (edges[name].str[1:].astype(int) for name in ("cause", "response"))
    return (cause % 2 == 0) & (response == cause + 1)


@pytest.mark.parametrize("method", ["icp", "hidden_icp"])
def test_pvalues_intervals_and_rejection_equal_the_estimators(method):
    adata = chains(0, count=4)
    adata.X[240:, 7] += 1  # no set explains this one
    edges, pvalues = edges_of(adata, [method], subsamples=4), []
    for gene in adata.var_names:
        rows, names, *_ = regression_of(adata, gene)
        table, environments = adata[rows].to_df(), adata.obs["environment"][rows]
        table -= adata[:240].to_df().mean()
        model = (ICP if method == "icp" else HiddenICP)().fit(
            table[names], table[gene], environments
        )
        own = edges[edges["response"] == gene]
        places = names.get_indexer(own["cause"])
        np.testing.assert_allclose(own["pvalue"], model.pvalues_[places], atol=1e-9)
        np.testing.assert_allclose(own[["low", "high"]], model.conf_int_[places], atol=1e-8)
        assert (own["rejected"] == getattr(model, "rejected_", False)).all()
        assert set(names[model.pvalues_ <= 0.05]) <= set(own["cause"])
        pvalues += [pd.Series(model.pvalues_, pd.MultiIndex.from_product([names, [gene]]))]
    expected = pd.concat(pvalues)
    expected[:] = false_discovery_control(expected)
    found = edges.set_index(["cause", "response"])["qvalue"]
    np.testing.assert_allclose(found, expected[found.index], atol=1e-9)
    assert found["g0", "g1"] < 0.05


@pytest.mark.parametrize("environments", ["pooled", "batch"])
def test_the_quick_tests_of_subsamples_select_what_the_full_ones_do(environments):
    adata, method = chains(1), METHODS["icp"]
    adata.obs["batch"] = (np.arange(adata.n_obs) // 400).astype(str)
    for alpha in 0.001, 0.2:
        options = method.options(alpha=alpha, environments=environments)
        both = (method.select(training_of(adata, selected_only=s), options) for s in (False, True))
        full, quick = (edges.where(edges.pvalue <= alpha) for edges in both)
        assert len(full.cause)
        for column in "cause", "response", "coefficient":
            np.testing.assert_array_equal(getattr(full, column), getattr(quick, column))


@pytest.mark.parametrize("name", ["icp", "hidden_icp"])
def test_wanting_few_causes_changes_none_of_their_pairs(name):
    adata, method = chains(1), METHODS[name]
    options, nothing = method.options(max_predictors=2), np.zeros(adata.n_vars, bool)
    whole = method.select(training_of(adata, selected_only=True), options)
    for is_wanted in (np.arange(adata.n_vars) % 4 == 0, nothing):
        few = method.select(training_of(adata, selected_only=True, is_wanted=is_wanted), options)
        assert len(few.cause) < len(whole.cause)
        found, expected = (
            edges.where(is_wanted[edges.cause] & method.counts_as_selected(edges, options))
            for edges in (few, whole)
        )
        assert len(expected.cause) or not is_wanted.any()
        for columns in zip(found, expected, strict=True):
            np.testing.assert_array_equal(*columns)


def test_frequencies_count_perturbed_causes_and_the_bound_follows_from_them():
    edges = edges_of(chains(2, count=4), ["lasso"], subsamples=4, lasso={"max_predictors": 1})
    true = edges[is_true(edges)]
    assert list(true["frequency"]) == [1] * 4
    np.testing.assert_allclose(true["false_bound"], 1 / 7)  # q = 1 of 7, at π = 1


def test_error_rates_hold_on_simulated_models_and_on_noise():
    edges = pd.concat(edges_of(chains(seed), ["icp"], subsamples=0) for seed in range(5))
    found = edges[edges["qvalue"] <= 0.1]
    assert is_true(found).sum() >= 25 and is_true(found).mean() >= 0.9
    true = edges[is_true(edges)]
    assert ((true["low"] < 1) & (true["high"] > 1)).mean() >= 0.95
    noise = chains(0)
    noise.X = np.random.default_rng(0).normal(size=noise.shape)
    assert not (edges_of(noise, ["icp", "hidden_icp"], subsamples=2)["qvalue"] <= 0.1).any()


def test_worst_errors_equal_a_plain_loop():
    adata, lasso = random_screen(genes=8, targets=6, replicates=3), METHODS["lasso"]
    found = worst_errors(training_of(adata), [lambda t: lasso.select(t, lasso.options(alpha=0.1))])
    table, labels, worst = adata.to_df(), adata.obs["perturbation"], np.zeros(8)
    for left_out in ["g0", "g3"], ["g1", "g4"], ["g2", "g5"]:
        trains = ~labels.isin(left_out)
        edges = fit(adata[trains].copy(), "lasso", alpha=0.1)
        for j, gene in enumerate(table):
            own = edges[edges["response"] == gene].set_index("cause")["coefficient"]
            errors = (table[gene] - table[own.index] @ own)[labels != gene]
            errors = (errors - errors[trains].mean())[~trains]
            worst[j] = max(worst[j], (errors**2).groupby(labels).mean().max())
    np.testing.assert_allclose(found[0], worst / table.var(ddof=0) / len(table))


def confounded(shift):
    """g0 → g1 under a hidden factor. Perturbations move g0 with an SD of `shift`."""
    rng = np.random.default_rng(0)
    labels = np.repeat(["control"] + [f"g{k}" for k in range(2, 14)], 150)
    hidden, moved = rng.normal(size=len(labels)), np.repeat(np.r_[0, rng.normal(size=12)], 150)
    cause = hidden + 0.3 * rng.normal(size=len(labels)) + shift * moved
    values = np.column_stack([cause, cause + 2 * hidden + 0.3 * rng.normal(size=len(labels))])
    return make_screen(values, labels)


def test_auto_takes_a_large_gamma_only_where_perturbations_shift_the_fit():
    anchor = METHODS["anchor"]
    options = anchor.options(gamma="auto", anchors="perturbation")
    shifted, still = (anchor.tune(training_of(confounded(s)), options).gamma for s in (2, 0))
    assert still == 1 and shifted >= 16


def test_gamma_is_chosen_without_the_held_out_samples():
    adata = random_screen(replicates=3)
    settings = {"anchor": {"gamma": "auto", "anchors": "perturbation_clusters"}, "subsamples": 2}
    first = validate(adata, methods=["anchor"], truth="zscore", progress=False, **settings)
    held_out = adata.obs["perturbation"].isin(first.folds.query("fold == 1")["perturbation"])
    adata.X[held_out] = 100 * np.random.default_rng(0).normal(size=(held_out.sum(), adata.n_vars))
    second = validate(adata, methods=["anchor"], truth="zscore", progress=False, **settings)
    assert list(first.tuning["fold"]) == [0, 1, 2, 3]
    pd.testing.assert_frame_equal(
        *(results.scores["anchor"].query("fold == 1") for results in (first, second))
    )


def test_clusters_join_perturbations_with_like_profiles():
    rng = np.random.default_rng(0)
    kind = np.r_[[8] * 10, np.arange(40) % 8]
    values = np.vstack([rng.normal(size=(8, 60)), np.zeros(60)])[kind] * rng.uniform(1, 3, (50, 1))
    labels = ["control"] * 10 + [f"t{k}" for k in range(40)]
    adata = make_screen(values + 0.2 * rng.normal(size=values.shape), labels)
    design = anchor_design(training_of(adata), ["like"], "like")
    np.testing.assert_array_equal(design @ design.T, kind[:, None] == kind)
