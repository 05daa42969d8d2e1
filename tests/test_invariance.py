"""ICP and hidden ICP against the authors' R package, causalicp and simulated models."""

import anndata
import causalicp
import numpy as np
import pandas as pd
import pytest
from helpers import public, random_screen, regression_of

from anchorscreen import ICP, HiddenICP, InputError, StructuralEquationModel, fit, read
from anchorscreen.data.screen import Screen
from anchorscreen.methods.icp import InvarianceOptions
from anchorscreen.methods.shared.preselection import preselect
from anchorscreen.methods.shared.training import Training


def reference(name):
    return pd.read_csv(public(f"reference/{name}.csv"))


def case_data(case):
    if case.startswith("X1"):
        table = pd.read_csv(public("reference/X1.dat"), sep="\t", header=None).add_prefix("X")
        if case == "X1_2env":
            table = table[table["X0"] <= 10].assign(X0=lambda t: t["X0"] > 5)
        return table.drop(columns="X0"), table["X0"]
    if case == "causalicp_readme":
        table = pd.read_csv(public("reference/causalicp_readme_input.csv"))
        return table.drop(columns="env"), table["env"]
    if case == "sachs_1v5":
        parts = [pd.read_csv(next(public("sachs").glob(f"{k}.*"))) for k in (1, 5)]
        return np.log(pd.concat(parts)), np.repeat(["one", "five"], [len(p) for p in parts])
    cells = anndata.read_h5ad(public("screens/renge_hipsc.h5ad"))
    cells = cells[(cells.obs["day"] == 5) & cells.obs["target"].isin(["control", "POU5F1"])]
    return cells.to_df().astype(float), cells.obs["target"]


def assert_intervals(found, rows):
    np.testing.assert_allclose(found, rows[["ci_lower", "ci_upper"]], atol=1e-6)


@pytest.mark.parametrize(
    "case", ["X1_20env", "X1_2env", "causalicp_readme", "sachs_1v5", "renge_t5_POU5F1"]
)
def test_icp_equals_r(case):
    table, environments = case_data(case)
    wanted = f"case == '{case}' and test == 'normal'"
    sets = reference("R_ICP_sets").query(wanted)
    for response, rows in (
        reference("R_ICP_variables").query(wanted + " and used").groupby("response")
    ):
        names = list(rows["predictor"])
        model = ICP(0.05, "all").fit(table[names], table[response], environments=environments)
        assert model.rejected_ == rows["model_reject"].iloc[0]
        np.testing.assert_allclose(model.pvalues_, rows["pvalue"], atol=1e-6)
        assert_intervals(model.conf_int_, rows)
        for row in sets[sets["response"] == response].itertuples():
            mask = sum(1 << names.index(name) for name in row.set.strip("{}").split(";") if name)
            assert model.set_pvalues_[mask] == pytest.approx(row.pvalue, abs=1e-6)


@pytest.mark.parametrize("case", ["X1_20env", "X1_2env", "causalicp_readme", "sachs_1v5"])
def test_hidden_icp_equals_r(case):
    table, environments = case_data(case)
    for response, rows in reference("R_hiddenICP").query(f"case == '{case}'").groupby("response"):
        model = HiddenICP(0.05).fit(
            table[rows["predictor"]], table[response], environments=environments
        )
        np.testing.assert_allclose(model.coef_, rows["betahat"], atol=1e-6)
        np.testing.assert_allclose(model.pvalues_, rows["pvalue"], atol=1e-6)
        overlapping = ~np.isnan(model.conf_int_[:, 0])  # R swaps the ends of an empty intersection
        assert overlapping.all() or case == "X1_20env"
        assert_intervals(model.conf_int_[overlapping], rows[overlapping])


@pytest.mark.parametrize("block", ["block_01.tsv", "block_02.tsv", "block_03.tsv"])
def test_boosting_and_both_methods_equal_r_on_yeast(block):
    adata = read(public(f"yeast/blocks/{block}"))
    plain = reference("R_ICP_boosting_yeast").query(f"file == '{block}'")
    hidden = reference("R_hiddenICP_yeast").query(f"file == '{block}'")
    for response, rows in plain.groupby("response"):
        kept = adata[adata.obs["perturbation"] != response]
        X = kept.to_df().drop(columns=response)
        model = ICP(0.05).fit(X, kept.to_df()[response], environments=kept.obs["environment"])
        places = X.columns.get_indexer(rows["predictor"])
        assert sorted(places) == list(model.candidates_)
        assert model.rejected_ == rows["model_reject"].iloc[0]
        if len(rows) > 1:  # with one candidate, R gives 1 in place of the empty set's p
            np.testing.assert_allclose(model.pvalues_[places], rows["pvalue"], atol=1e-6)
        assert_intervals(model.conf_int_[places], rows)
    for method, rows in (("icp", plain), ("hidden_icp", hidden)):
        rows = rows[rows.groupby("response")["predictor"].transform("size") > 1]
        edges = fit(adata, method, alpha=0.05).set_index(["response", "cause"])
        found = edges.reindex(pd.MultiIndex.from_frame(rows[["response", "predictor"]]))
        np.testing.assert_allclose(found["pvalue"].fillna(1), rows["pvalue"], atol=1e-6)
    scored = found["coefficient"].notna().to_numpy()
    np.testing.assert_allclose(found["coefficient"][scored], rows["betahat"][scored], atol=1e-6)


def chain(seed, sizes=(300, 300)):
    """X0 and X1 cause y, which causes X2. Environments shift every X."""
    rng = np.random.default_rng(seed)
    B = np.zeros((5, 5))
    B[0, 1], B[0, 2], B[3, 0], B[2, 1] = 1.0, -0.7, 0.8, 0.5
    model = StructuralEquationModel(B)
    parts = [
        model.sample(n, shift=k * np.r_[0, rng.normal(size=4)], seed=rng)
        for k, n in enumerate(sizes)
    ]
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return np.vstack([p.X for p in parts]), np.concatenate([p.y for p in parts]), labels


@pytest.mark.parametrize("seed", range(8))
def test_icp_agrees_with_causalicp(seed):
    sizes = (120, 200, 90)[: 2 + seed % 2]
    X, y, labels = chain(seed, sizes)
    model = ICP(0.05).fit(X, y, environments=labels)
    data = [np.column_stack([X, y])[labels == k] for k in range(len(sizes))]
    theirs = causalicp.fit(data, 4, alpha=0.05)
    assert set(model.accepted_sets_) == {tuple(sorted(s)) for s in theirs.accepted_sets}
    np.testing.assert_allclose(model.pvalues_, [theirs.pvalues[k] for k in range(4)], atol=1e-9)
    np.testing.assert_allclose(model.conf_int_, theirs.conf_intervals.T[:4], atol=1e-9)


@pytest.mark.parametrize("selection", ["boosting", "lasso"])
@pytest.mark.parametrize("environments", ["pooled", "batch"])
def test_the_method_skips_no_set_that_the_estimator_needs(selection, environments):
    adata = random_screen(3, controls=60, replicates=3)
    edges = fit(adata, "icp", selection=selection, environments=environments)
    assert len(edges)
    for gene in adata.var_names:
        rows, names, X, y, _ = regression_of(adata, gene)
        labels = adata.obs[environments.replace("pooled", "environment")][rows]
        expected = ICP(selection=selection).fit(X, y, environments=labels).pvalues_
        found = edges[edges["response"] == gene].set_index("cause")["pvalue"]
        np.testing.assert_allclose(found.reindex(names, fill_value=1.0), expected, rtol=1e-7)


def plainly_boosted(Z, y):
    residual, counts = y - y.mean(), np.zeros(Z.shape[1])
    for _ in range(100):
        best = np.argmax(np.abs(residual @ Z))
        residual = residual - 0.1 * (residual @ Z[:, best]) / len(y) * Z[:, best]
        counts[best] += 1
    return np.flatnonzero(counts > np.sort(counts)[-9])


def test_boosting_equals_a_plain_float64_loop():
    rng = np.random.default_rng(0)
    for _ in range(20):
        X = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 400)) + rng.normal(size=(60, 400))
        X[:, 300:] = X[:, :100] + 1e-6 * rng.normal(size=(60, 100))
        y = X[:, :5].sum(axis=1) + 3 * rng.normal(size=60)
        found = ICP().fit(X, y, environments=np.arange(60) % 2).candidates_
        assert list(found) == list(plainly_boosted((X - X.mean(axis=0)) / X.std(axis=0), y))


def test_responses_that_are_boosted_together_each_get_their_own_candidates():
    """Every mix of lanes: with a knockout and without, constant, and past the last response."""
    adata = random_screen(3, genes=303, controls=30, targets=10, replicates=2)
    adata.X[:, 20] = 1
    training = Training(Screen(adata.X, adata.obs, adata.var))
    variables = preselect(training, InvarianceOptions())[0].variables
    assert len(variables) == adata.n_vars
    for *candidates, response in variables:
        _, names, X, y, _ = regression_of(adata, adata.var_names[response])
        expected = [] if response == 20 else names[plainly_boosted(np.nan_to_num(X), y)]
        assert [adata.var_names[k] for k in candidates if k >= 0] == list(expected)


def test_icp_keeps_its_level_and_has_power():
    found = np.array([ICP(0.1).fit(*chain(seed)).pvalues_ <= 0.1 for seed in range(300)])
    assert found[:, 2:].any(axis=1).mean() <= 0.1
    assert found[:, :2].any(axis=1).mean() > 0.5


def test_one_candidate_gets_the_empty_sets_pvalue():
    rng = np.random.default_rng(0)
    labels = np.repeat([("a", 1), ("b", 2)], 100, axis=0)[:, 0]
    x = rng.normal(size=200) + 2 * (labels == "a")
    model = ICP().fit(x[:, None], x + rng.normal(size=200), environments=labels)
    assert model.pvalues_[0] == model.set_pvalues_[0] < 1e-6
    assert model.accepted_sets_ == [(0,)]


def test_hidden_icp_recovers_a_confounded_effect():
    model = StructuralEquationModel([[0, 1, 3], [0, 0, 1], [0, 0, 0]], n_hidden=1)
    rng, n = np.random.default_rng(0), 5000
    shifts = np.outer(np.r_[np.zeros(n), rng.normal(0, 2, n)], [0, 1, 0])
    X, y, *_ = model.sample(2 * n, shift=shifts, seed=rng)
    found = HiddenICP().fit(X, y, environments=np.repeat(["before", "after"], n))
    assert found.conf_int_[0, 0] < 1 < found.conf_int_[0, 1] < 1.3
    assert np.polyfit(X[:, 0], y, 1)[0] > 1.6


@pytest.mark.parametrize("estimator", [ICP, HiddenICP])
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0] * 20, "two different"),
        ([0] * 18 + ["x"] * 2, "'x'"),
        ([0, 1], "20 samples"),
        ([0, 1] * 9 + [None, 1], "NaN"),
    ],
)
def test_bad_environments_are_named(estimator, labels, message):
    X, y, _ = chain(0, (10, 10))
    with pytest.raises(InputError, match=message):
        estimator().fit(X, y, environments=labels)
